"""What the monitor's probes cost, by JMH."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from etprof._build.gradle import gradle_dir, run_gradle
from etprof._build.toolchain.java import jdk_home
from etprof._build.toolchain.process import run_tool
from etprof_dev.bench.figures import Figure, Settings, middle

_FORMS = {"measure": "measure", "startAndStop": "start and stop"}
_AT_MOST = {"off": 0.25, "on": 5}


def measure(settings: Settings) -> Iterator[Figure]:
    times, allocated = _run_jmh(settings)
    clock, bare = median(times["clock"]), median(times["bare"])
    for state, at_most in _AT_MOST.items():
        for form, title in _FORMS.items():
            added = [ns - bare for ns in times[f"{form}.{state}"]]
            value, spread = middle([ns / clock for ns in added])
            yield Figure(
                f"probe.{state}.{form}",
                f"Monitor {state}, time added: {title}",
                "one System.nanoTime()",
                value,
                at_most=at_most,
                spread=spread,
                details={"added_ns": median(added), "clock_ns": clock},
            )
    noting = [ns - median(times["noting.off"]) for ns in times["noting.on"]]
    value, spread = middle([ns / clock for ns in noting])
    yield Figure(
        "probe.noting",
        "Monitor, noting a run's start and end in the journal",
        "one System.nanoTime()",
        value,
        at_most=1,
        spread=spread,
        details={"added_ns": median(noting), "clock_ns": clock},
    )
    # JMH's own few kilobytes are spread over millions of calls.
    worst = max(allocated[name] for name in ("startAndStop.off", "startAndStop.on", "noting.on"))
    what = "Monitor off or on, allocation: start and stop"
    yield Figure("probe.allocation", what, "", round(worst, 1), "bytes a run", at_most=0)


def _run_jmh(settings: Settings) -> tuple[dict[str, list[float]], dict[str, float]]:
    """For each benchmark, nanoseconds a call in every iteration, and the usual bytes a call."""
    run_gradle(["jmhJars"], description="Compiling the monitor's benchmark")
    forks, iterations, length = ("1", "3", "100ms") if settings.quick else ("3", "10", "200ms")
    command: list[str | Path] = [jdk_home() / "bin" / "java", "-cp", gradle_dir() / "jmh" / "*"]
    command += ["org.openjdk.jmh.Main", "-f", forks, "-wi", iterations, "-i", iterations]
    # Without escape analysis, an object that the desktop's compiler would remove still counts.
    command += ["-w", length, "-r", length, "-jvmArgs", "-XX:-DoEscapeAnalysis", "-prof", "gc"]
    with TemporaryDirectory() as folder:
        output = Path(folder) / "results.json"
        run_tool(
            "Timing probes with JMH", [*command, "-foe", "true", "-rf", "json", "-rff", output]
        )
        results = {_name(result): result for result in json.loads(output.read_bytes())}
    times = {name: _values(result["primaryMetric"]) for name, result in results.items()}
    allocated = {
        name: median(_values(result["secondaryMetrics"]["gc.alloc.rate.norm"]))
        for name, result in results.items()
    }
    return times, allocated


def _name(result: dict[str, Any]) -> str:
    state = {"true": ".on", "false": ".off", None: ""}[result.get("params", {}).get("on")]
    return f"{result['benchmark'].rpartition('.')[2]}{state}"


def _values(metric: dict[str, Any]) -> list[float]:
    return [value for fork in metric["rawData"] for value in fork]
