"""Rows added up by instruction, by operator type and by partition."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from etprof._analysis.stats import Stats, summarize_groups
from etprof._analysis.times.profile import Profile, Row
from etprof._trace.arrays import Array, factorize

#: The operator types of time that belongs to no operator.
FRAMEWORK = "(framework overhead)"
UNEXPLAINED = "(unexplained in delegates)"

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class RollUp(Generic[Key]):
    key: Key
    rows: tuple[Row, ...]
    #: The rows' summed self time in each run in which one of them occurs.
    per_run: Stats

    @property
    def self_ns(self) -> int:
        return self.per_run.total

    @property
    def unexplained_ns(self) -> int:
        """The part of its delegate calls that no event explains."""
        return sum(row.self_ns for row in self.rows if row.role == "delegate")


def by_instruction(profile: Profile) -> list[RollUp[int]]:
    return roll_up(profile, lambda row: None if row.role == "run" else row.instruction_id)


def operator_key(row: Row) -> tuple[str, bool]:
    """Its type, and whether it ran in a delegate."""
    name = FRAMEWORK if row.is_framework else UNEXPLAINED if row.role == "delegate" else row.type
    return name, row.partition is not None


def by_operator(profile: Profile) -> list[RollUp[tuple[str, bool]]]:
    """These add up to the total."""
    return roll_up(profile, operator_key)


def by_partition(profile: Profile) -> list[RollUp[int]]:
    return roll_up(profile, lambda row: row.partition)


def roll_up(profile: Profile, key: Callable[[Row], Key | None]) -> list[RollUp[Key]]:
    """Group the rows, slowest group first. Rows whose key is None are left out."""
    members: dict[Key, list[Row]] = {}
    for row in profile.rows:
        if (chosen := key(row)) is not None:
            members.setdefault(chosen, []).append(row)
    code_of_row = np.full(len(profile.rows), -1)
    for code, rows in enumerate(members.values()):
        code_of_row[[row.index for row in rows]] = code
    spreads = _self_per_run(profile, code_of_row).values()
    groups = map(RollUp, members, map(tuple, members.values()), spreads)
    return sorted(groups, key=lambda group: -group.self_ns)


def usual_self_times(profile: Profile, best: bool = False) -> Array:
    """Each row's median self time in the usual runs, or with `best` its least."""
    usual = profile.runs.usual
    times, runs = np.zeros(len(profile.rows)), usual.sum()
    for index, spread in _self_per_run(profile, np.arange(len(profile.rows)), usual).items():
        if 2 * spread.count >= runs:  # else its branch is the rarer one
            times[index] = spread.min if best else spread.p50
    return times


def usual_parts(profile: Profile) -> tuple[int, ...]:
    """Each row's part of a usual run: its median self time, which no single slow run moves.

    A row that only some runs have, such as one in a branch, counts as often as it occurs.
    """
    runs = profile.runs.usual if profile.runs.usual.any() else np.ones(len(profile.runs), np.bool_)
    parts, count = [0] * len(profile.rows), int(runs.sum())
    for index, spread in _self_per_run(profile, np.arange(len(profile.rows)), runs).items():
        parts[index] = round(spread.p50 * spread.count / count)
    return tuple(parts)


def _self_per_run(
    profile: Profile, code_of_row: Array, runs: Array | None = None
) -> dict[int, Stats]:
    """For each code but -1, its rows' summed self time in each run in which one of them occurs.

    `runs` is a mask of the runs that count.
    """
    line, count = profile.timeline, len(profile.runs)
    keys = (code_of_row * count).take(line.row)
    keys += line.run
    cells, cell = factorize(keys)
    sums = np.bincount(cell, line.self_ns).astype(np.int64)
    wanted = cells >= 0 if runs is None else (cells >= 0) & runs[cells % max(count, 1)]
    codes = cells[wanted] // max(count, 1)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    spreads = summarize_groups(sums[wanted], np.append(starts, len(codes)))
    return dict(zip(codes[starts].tolist(), spreads, strict=True))
