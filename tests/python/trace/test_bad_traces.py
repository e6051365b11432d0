import gzip
import struct
import tracemalloc

import pytest

import etprof
from etprof._analysis.times.analyse import analyse
from etprof._base.flatbuffer import Buffer
from etprof._trace import limits
from etprof.schema import current, deserialize, serialize
from support import tools
from support.paths import MODELS, ROOT, TRACES
from support.traces import block, dump_bytes, event, op, run, trace_bytes, trailer_bytes

GOOD = (TRACES / "runtime/mixed_xnnpack.etdump").read_bytes()
OURS = trace_bytes(*[run(op("add", 10))] * 10)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (TRACES / "damaged/empty.etdump", "empty"),
        (TRACES / "damaged/error_text.etdump", "package not debuggable"),
        (TRACES / "damaged/line_ends_converted.etdump", "line ends were converted"),
        (TRACES / "damaged/truncated.etdump", "cut short: it has 2,437 of 3,656 bytes"),
        (MODELS / "add.pte", "--model"),
        (MODELS / "mixed_xnnpack.etrecord", "--etrecord"),
        (MODELS / "linear_external.ptd", ".ptd"),
        (TRACES / "missing.etdump", "No such file"),
        (TRACES, "cannot read"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_bad_file_gets_one_line_with_its_cause(path, cause):
    result = tools.etprof("report", path)
    tools.assert_refused(result, path, cause)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


BAD = {
    "cut gzip": (gzip.compress(GOOD)[:-20], "gzip stream is cut short"),
    "gzip twice": (gzip.compress(gzip.compress(GOOD)), "gzipped twice"),
    "gzipped text": (gzip.compress(b"<html>403 Forbidden"), "403 Forbidden"),
    "UTF-16": (GOOD.decode("latin-1").encode("utf-16"), "UTF-16"),
    "warning first": (b"* daemon started\n" + GOOD, "first bytes were altered"),
    "joined": (GOOD + GOOD, "several traces"),
    "ours joined": (OURS + OURS, "several traces"),
    "ours as text": (OURS.replace(b"\n", b"\r\n"), "line ends"),
    "unprefixed as text": (OURS[4:].replace(b"\n", b"\r\n"), "line ends"),
    "noise": (bytes(range(256)), "identifier ED00"),
    "later ETDump": (serialize(current.ETDump(version=1)), "ETDump version 1"),
    "later trailer": (GOOD + trailer_bytes({}, version=2), "version 2.*reads version 1"),
    "trailer of a list": (GOOD + trailer_bytes([]), "not a JSON object"),
    "deep trailer": (GOOD + b"ETPF" + struct.pack("<II", 1, 10**5) + b"[" * 10**5, "not JSON"),
    "too few runs": (GOOD + trailer_bytes({"runs": {"thread": [1]}}), "runs.thread"),
    "huge thread": (GOOD + trailer_bytes({"runs": {"thread": [1 << 70] * 6}}), "out of range"),
    "unlisted method": (GOOD + trailer_bytes({"runs": {"method": [0] * 6}}), "not listed"),
    "unlisted death": (GOOD + trailer_bytes({"deaths": [{"method": 0}]}), "not listed"),
    "negative loss": (GOOD + trailer_bytes({"lost_runs": {"cleared": -1}}), "impossible count"),
    "numeric label": (GOOD + trailer_bytes({"labels": {"app": 1}}), "'app' has the wrong type"),
    "other unit": (GOOD + trailer_bytes({"time_unit": "us"}), "time_unit"),
    "endless run": (dump_bytes(block(event("Method::execute", 1, 1 << 63))), "hundred days"),
    "long name": (dump_bytes(block(event("x" * 70_000, 1, 2))), "limit of 65,536"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_bytes_are_refused_with_their_cause(case):
    data, cause = BAD[case]
    with pytest.raises(etprof.EtprofError, match=f"^<bytes>: .*{cause}"):
        analyse(etprof.read(data))


def test_a_cut_anywhere_is_noticed():
    end_of_buffer = 4 + int.from_bytes(OURS[:4], "little")
    for size in set(range(len(OURS))) - {end_of_buffer}:
        with pytest.raises(etprof.EtprofError, match=r"empty|cut short"):
            etprof.read(OURS[:size])
    unprefixed = GOOD[4:]
    for size in range(12, len(unprefixed) - 16, 37):
        with pytest.raises(etprof.EtprofError, match="cut short"):
            etprof.read(unprefixed[:size])


@pytest.mark.parametrize("name", ["v1", "v1-contexts"])
@pytest.mark.parametrize("padding", [b"", bytes(100)], ids=len)
def test_a_recorders_trace_that_is_cut_where_its_trailer_begins_is_refused(name, padding):
    whole = (ROOT / "tests" / "formats" / "trace" / f"{name}.etdump").read_bytes()
    cut = whole[: 4 + int.from_bytes(whole[:4], "little")] + padding
    with pytest.raises(etprof.EtprofError, match=r"cut short.*trailer is missing"):
        etprof.read(cut)


def point_all_at_one(data, table, slot):
    """Rewrite a vector so that all its offsets lead to its first table."""
    start, count = table.span(slot, 4)
    target = table.table_at(slot, 0).at
    struct.pack_into(f"<{count}I", data, start, *(target - start - 4 * n for n in range(count)))


def refused_within(megabytes, read, cause):
    tracemalloc.start()
    try:
        with pytest.raises(etprof.EtprofError, match=cause):
            read()
        assert tracemalloc.get_traced_memory()[1] < megabytes << 20
    finally:
        tracemalloc.stop()


def test_runs_that_share_their_events_cost_no_memory():
    many = block(*[event("x", 1, 2)] * 1000)
    data = bytearray(dump_bytes(many, *[block()] * 999))
    point_all_at_one(data, Buffer(data).root(4), 1)
    refused_within(5, lambda: etprof.read(data), "more tables than it has room for")


def test_events_that_share_one_table_are_refused():
    data = bytearray(dump_bytes(block(*[event("x", 1, 2)] * 2000)))
    point_all_at_one(data, Buffer(data).root(4).table_at(1, 0), 3)
    refused_within(5, lambda: etprof.read(data), "same tables again and again")


def test_values_that_share_their_tensors_cost_no_memory():
    def logged(count):
        tensors = current.TensorList([current.Tensor(current.ScalarType.FLOAT, [], [])] * count)
        value = current.Value(current.ValueType.TensorList, tensor_list=tensors)
        return current.Event(debug_event=current.DebugEvent(debug_entry=value))

    data = bytearray(
        dump_bytes(current.RunData("Execute", events=[logged(900), *[logged(0)] * 900]))
    )
    point_all_at_one(data, Buffer(data).root(4).table_at(1, 0), 3)
    refused_within(20, lambda: deserialize(data, current.ETDump), "again and again")


def test_gunzip_stops_at_the_limit():
    zeros = gzip.compress(bytes(1 << 24))
    unprefixed = gzip.compress(GOOD[4:]) + zeros * 40
    refused_within(200, lambda: etprof.read(unprefixed), "unpacks to more than the limit")
    claims_too_much = gzip.compress(struct.pack("<I", 1 << 31) + GOOD[4:]) + zeros * 40
    refused_within(5, lambda: etprof.read(claims_too_much), "unpacks to more than the limit")
    refused_within(5, lambda: etprof.read(zeros * 40), "identifier ED00")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_EVENTS", "MAX_RUNS", "MAX_SIGNATURES"])
def test_each_limit_is_named_when_it_is_passed(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(etprof.EtprofError, match="over the limit of 5"):
        analyse(etprof.read(GOOD))
