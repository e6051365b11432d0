"""What a trailer says about contexts, about runs that were not kept, and about generations."""

import numpy as np
import pytest

import etprof
from etprof._analysis.times.analyse import analyse
from etprof._trace import histogram
from support.traces import load, op, run, trace_bytes


def test_a_bucket_holds_its_times_and_its_middle_is_within_the_error():
    powers = [(1 << bit) + step for bit in range(1, 63) for step in (-1, 0, 1)]
    times = np.array([*range(1, 5000), *powers, (1 << 63) - 1])
    buckets = np.array([histogram.bucket_of(ns) for ns in times.tolist()])
    low, high = histogram.bounds(buckets)
    assert ((low <= times) & (times <= high)).all()
    assert (abs(histogram.middles(buckets) - times) <= histogram.ERROR * times).all()
    low, high = histogram.bounds(np.arange(histogram.LAST_BUCKET + 1))
    assert (low[1:] == high[:-1] + 1).all()


def test_every_timed_run_is_counted_once():
    prompt = {"tag": "prompt", "shapes": ((1, 100), None)}
    trace = etprof.read(
        trace_bytes(
            load(),
            run(overhead=9000, **prompt),
            run(overhead=5000, position=7, **prompt),
            run(overhead=40, fate="counted"),
            run(overhead=40, fate="dropped"),
            run(overhead=50, error=1),
        )
    )
    first, second = trace.capture.contexts
    assert (first.tag, first.shapes, second.shapes) == ("prompt", ((1, 100), None), None)
    assert (first.first_runs, first.first_total_ns, first.counts) == (1, 9000, (1,))
    assert (histogram.timed_runs(second), second.failed, second.dropped) == (3, 1, 1)
    assert trace.runs.context.tolist() == [-1, 0, 0, 1]
    assert trace.runs.position.tolist() == [-1, -1, 7, -1]
    times, counts = histogram.pooled(trace.capture.contexts)
    assert (times.tolist(), counts.tolist()) == ([40, 5000], [2, 1])


def test_counts_or_generations_alone_are_a_trace():
    reply = {"method": 0, "duration_ns": 5, "generated_tokens": 3}
    trace = etprof.read(trace_bytes(run(overhead=40, fate="counted"), generations=[reply]))
    assert (len(trace.runs), len(trace.capture.contexts)) == (0, 1)
    assert trace.capture.generations == (etprof.Generation(**reply),)
    assert trace.capture.generations[0].prompt_tokens == -1


def test_a_trace_of_the_first_release_has_no_contexts():
    trace = etprof.read(trace_bytes(run(overhead=40), first_release=True))
    assert (trace.capture.contexts, trace.capture.process_id) == ((), "")
    assert trace.runs.context.tolist() == [-1]


def test_the_first_releases_trace_of_a_model_with_1001_names_is_one_profile():
    runs = [run(op("add", 5), model=f"tmp{number}.pte") for number in range(1001)]
    (profile,) = analyse(etprof.read(trace_bytes(*runs, first_release=True)))
    assert (profile.method.model, len(profile.runs)) == ("tmp0.pte", 1001)


def test_frames_give_each_event_its_tag_and_shapes():
    data = trace_bytes(load(), run(tag="prompt", shapes=((1, 16), None)), run())
    table = etprof.read(data).to_arrow()
    assert table["tag"].to_pylist() == [None, None, "prompt", None]
    assert table["shapes"].to_pylist() == [None, None, "[[1, 16], null]", None]


@pytest.mark.parametrize(
    "contexts",
    [
        [],
        [{"method": 1}],
        [{"buckets": [1], "counts": []}],
        [{"buckets": [2, 1], "counts": [1, 1]}],
        [{"buckets": [5000], "counts": [1]}],
        [{"buckets": [1], "counts": [-1]}],
        [{"failed": 2**62}],
        [{"shapes": [["1"]]}],
        [7],
    ],
)
def test_impossible_contexts_are_refused(contexts):
    with pytest.raises(etprof.EtprofError, match="trailer is damaged"):
        etprof.read(trace_bytes(run(overhead=40), contexts=contexts))
