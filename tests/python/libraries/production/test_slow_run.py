"""Holds however busy or fast the machine is: the large input takes a billion multiplications."""

import etprof
from etprof._trace import histogram
from support.paths import MODELS

SLOW_RUN = 6543


def test_one_slow_run_among_10_000_is_kept_with_its_operators(java_app, tmp_path):
    path = tmp_path / "slow.etdump"
    java_app("OneSlowRun.java", MODELS / "similarity.pte", path)
    trace = etprof.read(path)
    events, threshold = trace.events, trace.capture.slower_than_ns

    small, large = trace.capture.contexts
    assert (small.shapes, histogram.timed_runs(small)) == (((2, 256),), 9999)
    assert (large.shapes, histogram.timed_runs(large)) == (((2048, 256),), 1)
    [slow] = (trace.runs.context == 1).nonzero()[0]
    assert trace.runs.sequence[slow] == SLOW_RUN
    names = [trace.strings[name] for name in events.name[events.run == slow]]
    assert sum("native_call" in name for name in names) == 4 and "native_call_mm.out" in names

    # A busy machine can make a small input's run slow too, and then keeping it is right.
    is_run = events.name == trace.strings.index("Method::execute")
    assert ((events.end_time - events.start_time)[is_run] > threshold).all()
    shortest, longest = histogram.bounds(small.buckets)
    surely = sum(n for n, ns in zip(small.counts, shortest, strict=True) if ns > threshold)
    maybe = sum(n for n, ns in zip(small.counts, longest, strict=True) if ns > threshold)
    assert surely <= ((trace.runs.context == 0) & (trace.runs.sequence > 0)).sum() <= maybe
    assert trace.capture.dropped_runs == 0
