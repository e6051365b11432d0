import json
from collections import Counter, defaultdict, namedtuple

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from etprof import EtprofError
from support.paths import TRACES
from support.sample_traces import HOSTILE_NAMES, LAYERS, LAYERS_FILES, MIXED, hostile_trace
from support.traces import block, delegate, dump_bytes, event, kernel, op, run, trace_bytes

Slice = namedtuple("Slice", "track path start end begin")


@pytest.fixture
def slices(rendered):
    """Replay the packets as Perfetto does: an end closes the latest open slice of its track."""

    def replay(*traces, **files):
        tracks, stacks, clocks, closed = {}, defaultdict(list), Counter(), []
        for packet in Trace.FromString(rendered(*traces, form="perfetto", **files)).packet:
            assert packet.trusted_packet_sequence_id
            if packet.HasField("track_descriptor"):
                tracks[packet.track_descriptor.uuid] = packet.track_descriptor
                continue
            if packet.HasField("clock_snapshot"):
                continue
            uuid, time = packet.track_event.track_uuid, packet.timestamp
            assert time >= clocks[uuid]
            clocks[uuid] = time
            if packet.track_event.type == TrackEvent.TYPE_SLICE_BEGIN:
                stacks[uuid].append(packet)
            else:
                path = tuple(each.track_event.name for each in stacks[uuid])
                begin = stacks[uuid].pop()
                closed.append(Slice(tracks[uuid], path, begin.timestamp, time, begin.track_event))
        assert not any(stacks.values())
        return closed

    return replay


def test_slices_nest_as_the_calls_did(slices):
    kernels = kernel("Add (ND) #1", 0), kernel("Add (ND) #2", 1000), kernel("Add (ND) #3", 0)
    data = trace_bytes(run(op("mm", 500, overhead=20), delegate(*kernels, unexplained=2), start=0))
    assert [(each.path[1:], each.start, each.end) for each in slices(data)] == [
        (("OPERATOR_CALL", "native_call_mm.out"), 10, 510),
        (("OPERATOR_CALL",), 0, 520),
        (("DELEGATE_CALL", "Add (ND) #1"), 521, 521),
        (("DELEGATE_CALL", "Add (ND) #2"), 521, 1521),
        (("DELEGATE_CALL", "Add (ND) #3"), 1521, 1521),
        (("DELEGATE_CALL",), 520, 1522),
        ((), 0, 1522),
    ]


@pytest.mark.parametrize(
    "name", ["runtime/encoder_xnnpack.etdump", "runtime/branch.etdump", "backends/qnn_like.etdump"]
)
def test_each_timed_event_is_one_slice_under_its_wrapper(slices, rendered, name):
    rows = json.loads(rendered(TRACES / name, form="json"))["rows"]
    roles = {row["name"]: row["role"] for row in rows}
    found = slices(TRACES / name)
    assert len(found) == sum(row["count"] for row in rows)
    wrappers = {"kernel": ("DELEGATE_CALL",), "operator": ("OPERATOR_CALL",)}
    for each in found:
        assert each.path[0] == "Method::execute"
        assert each.path[1:-1] == wrappers.get(roles[each.path[-1]], ())
    runs = sum(each.end - each.start for each in found if len(each.path) == 1)
    assert runs == sum(row["self_ns"] for row in rows)


def test_each_thread_has_a_track_and_each_file_a_process(slices):
    runs = [
        run(op("add", 1000), thread=71, start=100),
        run(op("add", 1000), thread=72, start=200, model="b.pte"),
        run(op("add", 1000), thread=71, start=5000, model="b.pte", error=1),
    ]
    found = [each for each in slices(*[trace_bytes(*runs)] * 2) if len(each.path) == 1]
    assert [
        (each.track.thread.pid, each.track.thread.tid, "failed" in each.begin.categories)
        for each in found
    ] == [(pid, *facts) for pid in (1, 2) for facts in [(71, False), (72, False), (71, True)]]
    assert len({each.track.uuid for each in found}) == 4


def test_the_devices_clocks_let_the_slices_join_a_system_trace(rendered, slices):
    monotonic, boottime = 3, 6  # Perfetto's ids of these clocks
    data = trace_bytes(
        run(op("add", 1000), thread=71, start=100), monotonic_ns=5_000_000, boottime_ns=9_000_000
    )
    whole = slices(data)[-1]
    assert whole.start == 5_000_100
    assert min(whole.track.thread.pid, whole.track.thread.tid) > 1 << 22
    assert whole.track.thread.thread_name == "Thread 71"

    packets = Trace.FromString(rendered(data, form="perfetto")).packet
    assert {p.timestamp_clock_id for p in packets if p.HasField("track_event")} == {monotonic}
    # They come before the slices, and neither ties the two clocks directly.
    assert [
        {clock.clock_id: clock.timestamp for clock in packet.clock_snapshot.clocks}
        for packet in packets[1:3]
    ] == [{64: 0, monotonic: 5_000_000}, {64: 0, boottime: 9_000_000}]


def test_runs_that_overlap_without_a_thread_id_get_tracks_of_their_own(slices):
    runs = [run(op("add", 1000), start=start) for start in (100, 200, 5000)]
    found = slices(trace_bytes(*runs, trailer=False))
    assert [each.track.name for each in found if len(each.path) == 1] == [
        "Runs",
        "Runs (2)",
        "Runs",
    ]


def test_slices_carry_their_layer(slices):
    convolution = next(s for s in slices(LAYERS, **LAYERS_FILES) if "Convolution" in s.path[-1])
    facts = {fact.name: fact.string_value for fact in convolution.begin.debug_annotations}
    assert (facts["layer"], facts["backend"]) == ("~wide", "XnnpackBackend")


def test_hostile_names_stay_as_they_are(slices):
    assert {each.path[-1] for each in slices(hostile_trace())} >= set(HOSTILE_NAMES)


def test_an_empty_trace_has_no_slices_and_cycles_are_refused(slices):
    assert slices(TRACES / "forms/no_runs.etdump") == []
    cycles = dump_bytes(block(event("EthosUBackend::init", 2, 8), event("Method::execute", 1, 11)))
    with pytest.raises(EtprofError, match="counts cycles"):
        slices(MIXED, cycles)
