"""Rows added up by instruction, by operator type and by partition."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from etprof._analysis.profile import Profile, Row, Stats
from etprof._analysis.stats import summarize_groups
from etprof._trace.arrays import factorize

#: The operator types of time that belongs to no operator.
FRAMEWORK = "(framework overhead)"
UNEXPLAINED = "(unexplained in delegates)"

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Group(Generic[Key]):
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


def by_instruction(profile: Profile) -> list[Group[int]]:
    return roll_up(profile, lambda row: None if row.role == "run" else row.instruction_id)


def by_operator(profile: Profile) -> list[Group[tuple[str, bool]]]:
    """The key is the type and whether it ran in a delegate. These add up to the total."""
    special = {"run": FRAMEWORK, "wrapper": FRAMEWORK, "delegate": UNEXPLAINED}
    return roll_up(
        profile, lambda row: (special.get(row.role, row.type), row.partition is not None)
    )


def by_partition(profile: Profile) -> list[Group[int]]:
    return roll_up(profile, lambda row: row.partition)


def roll_up(profile: Profile, key: Callable[[Row], Key | None]) -> list[Group[Key]]:
    """Group the rows, slowest group first. Rows whose key is None are left out."""
    members: dict[Key, list[Row]] = {}
    for row in profile.rows:
        if (chosen := key(row)) is not None:
            members.setdefault(chosen, []).append(row)
    if not members:
        return []
    line, runs = profile.timeline, len(profile.runs)
    offset_of_row = np.full(len(profile.rows), len(members) * runs)
    for code, rows in enumerate(members.values()):
        offset_of_row[[row.index for row in rows]] = code * runs
    cells, cell = factorize(offset_of_row[line.row] + line.run)
    bounds = np.searchsorted(cells, np.arange(len(members) + 1) * runs)
    sums = np.bincount(cell, line.self_ns).astype(np.int64)[: bounds[-1]]
    groups = map(Group, members, map(tuple, members.values()), summarize_groups(sums, bounds))
    return sorted(groups, key=lambda group: -group.self_ns)
