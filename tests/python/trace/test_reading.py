import gzip
import json

import numpy as np
import pytest

import etprof
from support.paths import TRACES
from support.sample_traces import MIXED
from support.traces import (
    block,
    delegate,
    dump_bytes,
    event,
    kernel,
    load,
    op,
    repeated,
    run,
    trace_bytes,
    trailer_bytes,
)


def stored_events(trace):
    """The profile events in the shape of flatc's JSON."""
    events = trace.events
    numbers = "chain_index", "instruction_id", "delegate_debug_id_int", "start_time", "end_time"
    for n in range(len(events)):
        entry = {key: int(getattr(events, key)[n]) for key in numbers}
        for key in ("name", "delegate_debug_id_str"):
            if (index := getattr(events, key)[n]) >= 0:
                entry[key] = trace.strings[index]
        if (index := events.delegate_debug_metadata[n]) >= 0:
            entry["delegate_debug_metadata"] = list(trace.blobs[index])
        yield int(events.run[n]), entry


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("backends/integer_ids.etdump", "current"),
        ("backends/qnn_like.etdump", "current"),
        ("backends/vulkan_like.etdump", "current"),
        ("forms/no_runs.etdump", "current"),
        ("forms/v0_1.etdp", "0.1"),
    ],
)
def test_columns_hold_what_flatc_stored(name, layout):
    source = json.loads((TRACES / name).with_suffix(".source.json").read_text())
    trace = etprof.read(TRACES / name)
    assert trace.layout == layout
    assert list(stored_events(trace)) == [
        (index, {"chain_index": 0, "delegate_debug_id_int": -1, **each["profile_event"]})
        for index, stored in enumerate(source["run_data"])
        for each in stored["events"]
        if "profile_event" in each
    ]


def test_legacy_blocks_become_runs_and_handles_instructions():
    trace = etprof.read(TRACES / "forms/legacy.etdp")
    assert (trace.layout, trace.debug_events) == ("legacy", 1)
    assert [(e["name"], e["instruction_id"], e["end_time"]) for _, e in stored_events(trace)] == [
        ("Program::load_method", 0, 900),
        ("OPERATOR_CALL", 1, 1400),
        ("DELEGATE_CALL", 2, 2700),
        ("Method::execute", 0, 3000),
    ]


@pytest.mark.parametrize("name", ["legacy.etdp", "v0_1.etdp"])
def test_allocator_ids_count_from_where_the_layout_starts_them(name):
    trace = etprof.read(TRACES / "forms" / name)
    assert [trace.strings[n] for n in trace.allocations.allocator] == ["planned"]
    assert trace.allocations.allocation_size.tolist() == [96]


def test_every_form_of_one_trace_reads_the_same(tmp_path):
    data = MIXED.read_bytes()
    renamed = tmp_path / "upload 7.pte"
    renamed.write_bytes(gzip.compress(data[4:]))
    forms = [
        TRACES / "forms/mixed_xnnpack.etdump.gz",
        str(TRACES / "forms/mixed_xnnpack_unprefixed.etdp"),
        renamed,
        bytearray(data),
        memoryview(data),
        data + bytes(100),
        gzip.compress(data[:1000]) + gzip.compress(data[1000:]),
    ]
    expected = list(stored_events(etprof.read(data)))
    assert len(expected) == 47
    for form in forms:
        assert list(stored_events(etprof.read(form))) == expected


def test_a_trace_of_many_pieces_reads_like_its_parts():
    data = (TRACES / "runtime/encoder_xnnpack.etdump").read_bytes()
    one, many = etprof.read(data), etprof.read(repeated(data, 25))
    assert len(many.events) > 65_536
    assert np.array_equal(many.events.end_time, np.tile(one.events.end_time, 25))
    assert np.array_equal(np.bincount(many.events.run), np.tile(np.bincount(one.events.run), 25))
    assert many.to_pandas()["name"].tolist() == one.to_pandas()["name"].tolist() * 25


def test_names_that_differ_in_one_byte_stay_apart():
    names = ["a", "a\0", "\0a", "b\0", "x" * 300, "x" * 299 + "y", "größe"] * 100
    trace = etprof.read(dump_bytes(block(*(event(name, 1, 2) for name in names))))
    assert [trace.strings[n] for n in trace.events.name] == names


def test_the_trailer_says_what_etdump_cannot():
    data = trace_bytes(
        load(model="a.pte", threads=4),
        run(op("add", 5), model="a.pte", threads=4, thread=77, cpu_ns=9, error=18),
        dropped_runs=3,
        labels={"device": "Pixel 8"},
        a_later_key=[1],
    )
    trace = etprof.read(data)
    assert trace.capture.methods == (etprof.Method("a.pte", "0123456789abcdef", "forward", 4),)
    assert (trace.capture.dropped_runs, trace.capture.labels) == (3, {"device": "Pixel 8"})
    runs = trace.runs
    assert [trace.strings[n] for n in runs.name] == ["Default", "Execute"]
    assert runs.sequence.tolist() == [-1, 0]
    assert (runs.thread[1], runs.cpu_ns[1], runs.error[1]) == (77, 9, 18)


def test_a_file_without_a_trailer_is_ordinary():
    trace = etprof.read(MIXED)
    assert trace.capture is None
    assert set(trace.runs.method) == {-1}
    assert etprof.read(MIXED.read_bytes() + trailer_bytes({})).capture == etprof.Capture()


def test_views_keep_other_units_out_of_nanoseconds():
    trace = etprof.read(TRACES / "backends/qnn_like.etdump")
    assert trace.units()[:6].tolist() == ["us", "count", "bytes", "cycles", "ns", "ns"]
    table = trace.to_arrow().slice(0, 6).to_pydict()
    assert table["duration_ns"] == [None] * 4 + [4_000_000, 4_002_000]
    assert table["value"] == [3100, 4, 1048576, 5400000, None, None]
    assert trace.to_pandas()["duration_ns"].sum() == 2 * 8_002_000


def test_views_carry_each_runs_facts():
    steps = op("add", 5), delegate(kernel("Add (ND) #1", 1000))
    frame = etprof.read(trace_bytes(run(*steps), run(*steps, model="b.pte", error=1))).to_pandas()
    kernels = frame[frame["from_delegate"]]
    assert kernels[["model", "failed", "name"]].values.tolist() == [
        ["model.pte", False, "Add (ND) #1"],
        ["b.pte", True, "Add (ND) #1"],
    ]
    ids = etprof.read(TRACES / "backends/integer_ids.etdump").to_arrow().slice(0, 3).to_pydict()
    assert (ids["name"][:2], ids["metadata"]) == (["0", "1"], [b"\7", b"\t", None])
    assert len(etprof.read(TRACES / "forms/no_runs.etdump").to_pandas()) == 0
