"""Whether recording threads get in each other's way, or a writer in theirs."""

from collections.abc import Iterator
from statistics import median

from etprof._base.console import progress
from etprof_dev.bench.figures import Figure, Settings, added, middle, small_model
from etprof_dev.bench.native import timer
from etprof_dev.bench.recording import time_rounds


def measure(settings: Settings) -> Iterator[Figure]:
    with timer(small_model("chain400")) as native, progress("Timing two threads"):
        (events,) = native.ask("enable")
        singles = ["off", "on", "module", "clock_only"]
        times = time_rounds(native, singles + [f"pair_{name}" for name in singles], settings.rounds)
        run_ns, worst_ns, waits, runs, tail_ns = native.ask("writer", settings.rounds)

    alone = median(added(times, "on", "off"))
    paired = added(times, "pair_on", "pair_off")
    value, spread = middle([time / alone for time in paired])
    # What the hardware alone does to two threads, as when two cores are halves of one.
    floor = median(added(times, "pair_clock_only", "pair_module")) / median(
        added(times, "clock_only", "module")
    )
    yield Figure(
        "threads.pair",
        "Two threads, two modules, on: time added per event",
        "one thread",
        value,
        at_most=1.2,
        spread=spread,
        note=f"a tracer that only reads the counter: {floor:.3f}",
        details={
            "clock_only_ratio": floor,
            "alone_ns_per_event": alone / events,
            "pair_ns_per_event": median(paired) / events,
        },
    )
    off_ns = median(times["off"])
    yield Figure(
        "threads.writer",
        "Writing a full capture from another thread: longest hold-up",
        "one chain400 run, off",
        worst_ns / off_ns,
        at_most=1,
        note=f"{waits:.0f} of {runs:,.0f} runs waited during {settings.rounds} writes",
        details={
            "longest_wait_ns": worst_ns,
            "median_run_ns": run_ns,
            "p99_run_ns": tail_ns,
            "runs_that_waited": waits,
        },
    )
