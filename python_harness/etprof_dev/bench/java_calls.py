"""What a call from Java costs with profiling off, against ExecuTorch's own C++ `Module`."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from etprof._base.console import progress
from etprof._build.gradle import gradle_dir, run_gradle
from etprof._build.host import build_host
from etprof_dev.bench.figures import (
    Figure,
    Settings,
    added,
    interleave,
    middle,
    ratios,
    small_model,
)
from etprof_dev.bench.native import Timer, model_arguments, program, timer
from etprof_dev.bench.processes import on_one_core

_TARGETS = {"chain400": 1.10, "encoder_xnnpack": 1.01, "add": 1.3}
_CALLS = ("forward", "forwardInto")
_ROUND_SECONDS = 0.01
_WARM_UP_CALLS = 1500
#: The steady state of a long-lived app, reached within the warm-up: the optimising compiler has
#: done its work, and the heap's pages have been touched.
_JVM_FLAGS = ["-XX:-TieredCompilation", "-XX:CompileThreshold=500", "-Xbatch"]
_JVM_FLAGS += ["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"]
#: Where its memory lands makes a process a few percent faster or slower for life, so use many.
_PROCESSES = 9


def measure(settings: Settings) -> Iterator[Figure]:
    build_host()
    run_gradle(["benchJar"], description="Compiling the Java benchmark")
    program("etprof_timer")  # build it while every core may be used
    allocated = []
    for name, target in _TARGETS.items():
        with progress(f"Timing {name} from Java"):
            results = _time_model(small_model(name), settings)
        value, spread = middle(ratios(results["forward_ns"], results["module_ns"]))
        into = median(ratios(results["forwardInto_ns"], results["module_ns"]))
        details = {key: median(values) for key, values in results.items()}
        allocated.append(details["forwardInto_bytes"])
        yield Figure(
            f"java.{name}",
            f"Off, Java forward: {name}",
            "C++ Module::forward, no tracer",
            value,
            at_most=target,
            spread=spread,
            note=f"into the caller's outputs: {into:.3f}",
            details=details,
        )
    yield _large_values(settings)
    what = "Off, Java allocation when the caller gives the outputs"
    yield Figure("java.allocation", what, "", max(allocated), "bytes a run", at_most=0)


def _large_values(settings: Settings) -> Figure:
    with progress("Timing large values from Java"):
        results = _time_model(small_model("large_values"), settings, ("module", "copy"))

    def copies(call: str) -> list[float]:
        return ratios(added(results, f"{call}_ns", "module_ns"), results["copy_ns"])

    value, spread = middle(copies("forward"))
    return Figure(
        "java.large_values",
        "Off, time that Java forward adds to C++: a 224 by 224 image in, 50,000 floats out",
        "one copy of those bytes",
        value,
        at_most=1.2,
        spread=spread,
        note=f"into the caller's outputs: {median(copies('forwardInto')):.3f}",
        details={key: median(values) for key, values in results.items()},
    )


def _time_model(
    model: Path, settings: Settings, peers: Sequence[str] = ("module",)
) -> dict[str, list[float]]:
    results: dict[str, list[float]] = defaultdict(list)
    processes = 1 if settings.quick else _PROCESSES
    for _ in range(processes):
        with on_one_core(), timer(model) as native, _java_timer(model) as java:
            for call in _CALLS * 2:
                java.ask(call, _WARM_UP_CALLS // 2)
            runs = native.runs_in(_ROUND_SECONDS, "module")
            subjects = {f"{call}_ns": partial(_time_warm, java, call, runs) for call in _CALLS}
            subjects |= {f"{peer}_ns": partial(_time_warm, native, peer, runs) for peer in peers}
            for key, times in interleave(subjects, settings.rounds // processes).items():
                results[key] += times
            for call in _CALLS:
                results[f"{call}_bytes"].append(java.ask(call, runs)[1])
    return results


def _time_warm(process: Timer, subject: str, runs: int) -> float:
    """The other process has just emptied the caches, so fill them before the clock starts."""
    process.ask(subject, 1 + runs // 4)
    return process.ns_per_run(subject, runs)


@contextmanager
def _java_timer(model: Path) -> Iterator[Timer]:
    host = build_host()
    classpath = os.pathsep.join([str(gradle_dir() / "unshipped" / "bench.jar"), host.classpath])
    with (
        model_arguments(model) as arguments,
        subprocess.Popen(
            [host.java, *_JVM_FLAGS, "-cp", classpath, "JavaTimer", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as process,
    ):
        yield Timer(process)
