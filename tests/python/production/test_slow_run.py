import etprof
from support.paths import MODELS

SLOW_RUN = 6543
WARM_UP_RUNS = 2


def test_one_slow_run_among_10_000_is_kept_with_its_operators(java_app, tmp_path):
    path = tmp_path / "slow.etdump"
    threshold, *seen = map(int, java_app("OneSlowRun.java", MODELS / "similarity.pte", path))
    assert len(seen) == 10_000

    trace = etprof.read(path)
    events = trace.events
    kept = {int(sequence) - WARM_UP_RUNS: {} for sequence in trace.runs.sequence}
    for run, name, time in zip(
        events.run, events.name, events.end_time - events.start_time, strict=True
    ):
        kept[trace.runs.sequence[run] - WARM_UP_RUNS][trace.strings[name]] = int(time)

    operators = {name: time for name, time in kept[SLOW_RUN].items() if "native_call" in name}
    assert len(operators) == 4
    assert max(operators, key=operators.get) == "native_call_mm.out"
    # A busy machine can make a small input's run slow too, and then keeping it is right. So every
    # kept run must be slow by the trace's clock and by the app's.
    for run, times in kept.items():
        assert seen[run] >= threshold and times["Method::execute"] > threshold
    assert sum(time > threshold for time in seen) < 100
    assert trace.capture.dropped_runs == 0
