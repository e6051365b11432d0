"""Which traces come from one process. Its runs agree too well to count as separate evidence."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.samples import Piece
from etprof._trace import Trace

#: The timeline's zero by the wall clock is the same, but for drift, until the device restarts.
_SAME_BOOT_NS = 60 * 10**9


@dataclass(frozen=True)
class Stretch:
    """The part of a process's life that a trace of the first release covers."""

    threads: frozenset[int]
    wall_clock_ns: int
    first: int  #: its runs' sequence numbers
    last: int
    has_gaps: bool  #: sampling, a threshold or drops may have left runs out

    @classmethod
    def of(cls, trace: Trace, profile: Profile) -> "Stretch | None":
        capture, runs = profile.capture, profile.runs
        if capture is None or capture.process_id or not len(runs):
            return None
        sequence = trace.runs.sequence[runs.trace_run]
        has_gaps = bool(capture.sample_rate < 1 or capture.slower_than_ns or capture.dropped_runs)
        threads = frozenset(runs.thread.tolist()) - {0}
        return cls(threads, capture.wall_clock_ns, sequence.min(), sequence.max(), has_gaps)

    def follows(self, other: "Stretch") -> bool:
        return (
            bool(self.threads & other.threads)
            and abs(self.wall_clock_ns - other.wall_clock_ns) < _SAME_BOOT_NS
            and (self.first > other.last if self.has_gaps else self.first == other.last + 1)
        )


def by_process(traces: Sequence[tuple[Piece, Stretch | None]]) -> list[list[Piece]]:
    # A later snapshot of a capture holds the runs of the earlier ones.
    latest: dict[Hashable, tuple[Piece, Stretch | None]] = {}
    for index, (piece, stretch) in enumerate(traces):
        capture: Hashable = (piece.capture and piece.capture.capture_id) or index
        if capture not in latest or piece.size > latest[capture][0].size:
            latest[capture] = piece, stretch

    owners: dict[Hashable, Hashable] = {}
    ends: dict[Hashable, Stretch] = {}
    stretches = {capture: stretch for capture, (_, stretch) in latest.items() if stretch}
    for capture, stretch in sorted(stretches.items(), key=lambda item: item[1].first):
        owners[capture] = next((o for o, end in ends.items() if stretch.follows(end)), capture)
        ends[owners[capture]] = stretch

    processes: dict[Hashable, list[Piece]] = {}
    for capture, (piece, _) in latest.items():
        process = (piece.capture and piece.capture.process_id) or owners.get(capture, capture)
        processes.setdefault(process, []).append(piece)
    return list(processes.values())
