"""The report as a Perfetto trace: a process for each file, and nested slices on each thread.

A trace that knows its device's clocks can be appended to a system trace of the same minutes. Its
slices are then stamped with CLOCK_MONOTONIC, which Perfetto converts by the system trace's own
snapshots of the clocks: https://perfetto.dev/docs/concepts/clock-sync
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Any

import numpy as np

from etprof._analysis.times.profile import Profile, Row
from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._base.kinds import UNNAMED
from etprof._document.report import ranking
from etprof._document.report.content import Report, Section
from etprof._trace.arrays import Array, chunks

_MAX_TIMESTAMP = 1 << 62
#: Linux gives out no process or thread id this high, so ours clash with none in a system trace.
_FIRST_FREE_ID = 1 << 22
#: The first id of a clock that is private to one sequence of packets.
_PRIVATE_CLOCK = 64


def render(report: Report) -> bytes:
    require_extra("perfetto", "Writing a Perfetto trace")
    from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as proto

    files: dict[str, list[Section]] = {}
    for section in report.sections:
        if section.profile.time_unit != "ns":
            raise EtprofError(
                f"{section.profile.source}: it counts cycles, and Perfetto would show them as "
                "nanoseconds. Use --format html for its timeline."
            )
        files.setdefault(section.profile.source, []).append(section)
    # Protocol buffers that are joined end to end read as one.
    return b"".join(
        trace.SerializeToString()
        for pid, sections in enumerate(files.values(), 1)
        for trace in _File(proto, pid, sections).pieces()
    )


class _File:
    def __init__(self, proto: Any, pid: int, sections: list[Section]) -> None:
        self._proto = proto
        capture = sections[0].profile.capture
        self._monotonic_zero = capture.monotonic_ns if capture else -1
        self._first_id = _FIRST_FREE_ID if self._has_clock else 0
        self._pid = pid = self._first_id + pid
        self._sections = sections
        self._head = proto.Trace()
        self._tracks: dict[tuple[int, int], int] = {}
        self._process = pid << 32
        track = self._head.packet.add(trusted_packet_sequence_id=pid).track_descriptor
        track.uuid = self._process
        track.process.pid = pid
        track.process.process_name = sections[0].file_name
        if capture and self._has_clock:
            self._add_clocks(capture.boottime_ns)

    @property
    def _has_clock(self) -> bool:
        return 0 <= self._monotonic_zero < _MAX_TIMESTAMP

    def _add_clocks(self, boottime_zero: int) -> None:
        """Let the file open alone too, by a path from CLOCK_MONOTONIC to Perfetto's own clock.

        The path is right until the device next sleeps. It takes a detour through a private clock,
        because Perfetto uses the shortest path, and a system trace has a direct and better one.
        """
        ends = {
            self._proto.BUILTIN_CLOCK_MONOTONIC: self._monotonic_zero,
            self._proto.BUILTIN_CLOCK_BOOTTIME: max(boottime_zero, self._monotonic_zero),
        }
        for clock, zero in ends.items():
            snapshot = self._head.packet.add(trusted_packet_sequence_id=self._pid).clock_snapshot
            snapshot.clocks.add(clock_id=_PRIVATE_CLOCK, timestamp=0)
            snapshot.clocks.add(clock_id=clock, timestamp=zero)

    def pieces(self) -> Iterator[Any]:
        profiles = [section.profile for section in self._sections]
        starts = np.concatenate([profile.runs.start_ns for profile in profiles])
        if not len(starts):
            yield self._head
            return
        if starts.max() >= _MAX_TIMESTAMP:
            raise EtprofError(f"{profiles[0].source}: its times are damaged. Copy it again.")
        tracks = np.split(self._assign_tracks(profiles), np.cumsum([len(p.runs) for p in profiles]))
        yield self._head
        begins: list[Any] = []
        columns = []
        for section, track in zip(self._sections, tracks, strict=False):
            time, event, ends = _edges(section.profile)
            line = section.profile.timeline
            row = np.where(ends, -1, line.row[event] + len(begins))
            run = line.run[event]
            columns.append((time, track[run], row, section.profile.runs.failed[run]))
            begins += [self._begin(section, row) for row in section.profile.rows]
        time, track, row, failed = map(np.concatenate, zip(*columns, strict=True))
        order = np.argsort(time, kind="stable")
        for part in chunks(len(order)):
            at = order[part]
            yield self._slices(begins, time[at], track[at], row[at], failed[at])

    def _assign_tracks(self, profiles: list[Profile]) -> Array:
        """A track for each thread, and more if its runs overlap, as they can without a trailer."""
        start, length, thread = (
            np.concatenate([getattr(profile.runs, name) for profile in profiles]).tolist()
            for name in ("start_ns", "duration_ns", "thread")
        )
        tracks = np.zeros(len(start), np.int64)
        lanes_of: dict[int, list[tuple[int, int]]] = {}
        for run in sorted(range(len(start)), key=start.__getitem__):
            lanes = lanes_of.setdefault(thread[run], [])
            lane = heappop(lanes)[1] if lanes and lanes[0][0] < start[run] else len(lanes)
            heappush(lanes, (start[run] + length[run], lane))
            tracks[run] = self._track(thread[run], lane)
        return tracks

    def _track(self, thread: int, lane: int) -> int:
        if (thread, lane) not in self._tracks:
            track = self._head.packet.add(trusted_packet_sequence_id=self._pid).track_descriptor
            track.uuid = self._tracks[thread, lane] = self._process + 1 + len(self._tracks)
            name = f"Thread {thread}" if thread else "Runs"
            if lane == 0 and 0 < thread < (1 << 31) - self._first_id:
                track.thread.pid, track.thread.tid = self._pid, self._first_id + thread
                track.thread.thread_name = name
            else:
                track.parent_uuid = self._process
                track.name = f"{name} ({lane + 1})" if lane else name
        return self._tracks[thread, lane]

    def _begin(self, section: Section, row: Row) -> Any:
        origin = section.explanation.origins[row.index]
        # ExecuTorch's own events keep their stored names, which users' queries match.
        is_cryptic = row.role == "kernel" or row.kind == UNNAMED
        name = ranking.label(row, origin) if is_cryptic else row.name
        event = self._proto.TrackEvent(name=name, categories=[ranking.place(row)])
        event.type = event.TYPE_SLICE_BEGIN
        if row.role == "run":
            event.debug_annotations.add(name="model", string_value=section.title)
            return event
        event.debug_annotations.add(name="instruction_id", int_value=row.instruction_id)
        facts = {
            "layer": ranking.layer_text(origin),
            "source": origin.source,
            "backend": origin.backend,
            "shapes": ranking.shapes_text(origin),
        }
        for name, text in facts.items():
            if text:
                event.debug_annotations.add(name=name, string_value=text)
        return event

    def _slices(self, begins: list[Any], *columns: Array) -> Any:
        trace = self._proto.Trace()
        add, end = trace.packet.add, self._proto.TrackEvent.TYPE_SLICE_END
        zero, fields = 0, {"trusted_packet_sequence_id": self._pid}
        if self._has_clock:
            zero = self._monotonic_zero
            fields["timestamp_clock_id"] = self._proto.BUILTIN_CLOCK_MONOTONIC
        for time, track, row, failed in zip(*(c.tolist() for c in columns), strict=True):
            event = add(timestamp=zero + time, **fields).track_event
            if row < 0:
                event.type = end
            else:
                event.CopyFrom(begins[row])
                if failed:
                    event.categories.append("failed")
            event.track_uuid = track
        return trace


def _edges(profile: Profile) -> tuple[Array, Array, Array]:
    """Each slice's begin and end, in an order that nests: its time, its event, and if it ends."""
    line = profile.timeline
    count = len(line.row)
    # Before an event ends, those stored before it have ended, and its ancestors have begun too.
    end_at = 2 * np.arange(count) + line.depth + 1
    ends = np.zeros(2 * count, np.bool_)
    ends[end_at] = True
    begin_at = np.flatnonzero(~ends)
    # On one level, slices begin in the order in which they end.
    begin_depth = 2 * np.arange(count) - begin_at
    event = np.empty(2 * count, np.int64)
    event[end_at] = np.arange(count)
    event[begin_at[np.argsort(begin_depth, kind="stable")]] = np.argsort(line.depth, kind="stable")
    start = profile.runs.start_ns.astype(np.int64)[line.run] + line.start_ns
    return start[event] + np.where(ends, line.duration_ns[event], 0), event, ends
