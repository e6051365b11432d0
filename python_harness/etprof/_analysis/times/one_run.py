"""One run against the usual run of its group: what it spent its extra time on."""

from dataclasses import dataclass

import numpy as np

from etprof._analysis.stats import median
from etprof._analysis.times.counted import count_runs
from etprof._analysis.times.profile import Profile, Row
from etprof._analysis.times.rollups import usual_self_times


@dataclass(frozen=True)
class Growth:
    """The self time of a row in one run, and in a usual one. None is the framework's overhead."""

    row: Row | None
    self_ns: int
    usual_ns: float

    @property
    def added_ns(self) -> float:
        return self.self_ns - self.usual_ns


@dataclass(frozen=True)
class OneRun:
    index: int  #: into `Profile.runs`
    duration_ns: int
    #: None if there is no other run to compare it with.
    usual_ns: float | None
    #: How much longer than usual its thread was off the CPU; None if that was not measured.
    off_cpu_ns: float | None
    #: The most added time first.
    growth: list[Growth]

    @property
    def extra_ns(self) -> float:
        return 0 if self.usual_ns is None else self.duration_ns - self.usual_ns

    @property
    def is_slow(self) -> bool:
        return self.extra_ns > 0.1 * (self.usual_ns or 0)

    @property
    def waited(self) -> bool:
        """Most of its extra time was spent off the CPU, so no operator is to blame for it."""
        return self.is_slow and (self.off_cpu_ns or 0) >= self.extra_ns / 2


class UsualRun:
    """What a profile's runs are set against: the median of the usual runs, and of each row in them.

    A capture of slow runs has kept no usual one. The median is then that of the capture's counts,
    and each row has the least time that it took in any kept run.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        runs = profile.runs
        usual = np.flatnonzero(runs.usual)
        by_time = usual[np.argsort(runs.duration_ns[usual], kind="stable")]
        #: The index of the run that shows it best, if any succeeded.
        self.example: int | None = None
        self._ns: float | None = None
        if len(usual):
            self.example = int(by_time[0 if profile.only_slow_runs else (len(usual) - 1) // 2])
            self._ns = median(runs.duration_ns[usual]) if len(runs) > 1 else None
        if profile.only_slow_runs:
            counted = count_runs(profile.contexts)
            self._ns = counted.steady.p50 if counted and counted.steady else None
        #: Whether there are runs enough to say what a row usually takes.
        self.knows_rows = len(runs) > 1 and self.example is not None

        self._rows = usual_self_times(profile, best=profile.only_slow_runs)
        self._is_framework = np.array([row.is_framework for row in profile.rows], np.bool_)
        self._off_cpu = np.maximum(runs.duration_ns - runs.cpu_ns, 0)
        measured = self._off_cpu[runs.usual & (runs.cpu_ns >= 0)]
        is_known = len(measured) and self.knows_rows and not profile.only_slow_runs
        self._usual_off_cpu = median(measured) if is_known else 0

    def compare(self, index: int, most: int | None = None) -> OneRun:
        """`most` limits the growth to that many entries."""
        profile, line, framework = self._profile, self._profile.timeline, self._is_framework
        events = slice(line.bounds[index], line.bounds[index + 1])
        own = np.bincount(line.row[events], line.self_ns[events], len(profile.rows))
        usual = self._rows if self.knows_rows else np.zeros_like(own)
        rows = np.flatnonzero(~framework & (own + usual > 0))
        rows = rows[np.argsort((usual - own)[rows], kind="stable")[:most]]
        growth = [Growth(profile.rows[n], int(own[n]), float(usual[n])) for n in rows.tolist()]
        if profile.has_operators:
            growth.append(Growth(None, int(own[framework].sum()), float(usual[framework].sum())))
        off_cpu = max(float(self._off_cpu[index]) - self._usual_off_cpu, 0)
        return OneRun(
            index,
            int(profile.runs.duration_ns[index]),
            self._ns,
            off_cpu if profile.runs.cpu_ns[index] >= 0 else None,
            sorted(growth, key=lambda each: -each.added_ns)[:most],
        )
