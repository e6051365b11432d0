"""Which traces come from one process. Its runs agree too well to count as separate evidence."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.samples import TraceSummary
from etprof._trace import Trace

#: The timeline's zero by the wall clock is the same, but for drift, until the device restarts.
_SAME_BOOT_NS = 60 * 10**9


@dataclass(frozen=True)
class RunRange:
    """Which of its process's runs a trace covers. The first release wrote no process id."""

    threads: frozenset[int]
    wall_clock_ns: int
    first: int  #: its runs' sequence numbers
    last: int
    has_gaps: bool  #: sampling, a threshold or drops may have left runs out

    @classmethod
    def of(cls, trace: Trace, profile: Profile) -> "RunRange | None":
        capture, runs = profile.capture, profile.runs
        if capture is None or capture.process_id or not len(runs):
            return None
        sequence = trace.runs.sequence[runs.trace_run]
        has_gaps = bool(capture.sample_rate < 1 or capture.slower_than_ns or capture.dropped_runs)
        threads = frozenset(runs.thread.tolist()) - {0}
        return cls(threads, capture.wall_clock_ns, sequence.min(), sequence.max(), has_gaps)

    def follows(self, other: "RunRange") -> bool:
        return (
            bool(self.threads & other.threads)
            and abs(self.wall_clock_ns - other.wall_clock_ns) < _SAME_BOOT_NS
            and (self.first > other.last if self.has_gaps else self.first == other.last + 1)
        )


def by_process(traces: Sequence[tuple[TraceSummary, RunRange | None]]) -> list[list[TraceSummary]]:
    """The traces of each process."""
    # A later snapshot of a capture holds the runs of the earlier ones.
    latest: dict[Hashable, tuple[TraceSummary, RunRange | None]] = {}
    for index, (summary, run_range) in enumerate(traces):
        capture: Hashable = (summary.capture and summary.capture.capture_id) or index
        if capture not in latest or summary.size > latest[capture][0].size:
            latest[capture] = summary, run_range

    # A trace with no process id belongs to the process whose runs it continues.
    owners: dict[Hashable, Hashable] = {}
    ends: dict[Hashable, RunRange] = {}
    ranges = {capture: run_range for capture, (_, run_range) in latest.items() if run_range}
    for capture, run_range in sorted(ranges.items(), key=lambda item: item[1].first):
        owners[capture] = next((o for o, end in ends.items() if run_range.follows(end)), capture)
        ends[owners[capture]] = run_range

    processes: dict[Hashable, list[TraceSummary]] = {}
    for capture, (summary, _) in latest.items():
        process = (summary.capture and summary.capture.process_id) or owners.get(capture, capture)
        processes.setdefault(process, []).append(summary)
    return list(processes.values())
