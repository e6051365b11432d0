"""What recording adds to a run."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof_dev.bench.figures import (
    Figure,
    Settings,
    added,
    interleave,
    middle,
    ratios,
    small_model,
)
from etprof_dev.bench.native import Timer, timer

_ROUND_SECONDS = 0.004
#: Where its stack lands shifts a process's ratio by about 1%, which is these rows' whole target.
_PROCESSES = 9
_PRETRAINED = {"resnet18_xnnpack": "ResNet-18", "minilm_xnnpack": "MiniLM"}


def time_rounds(native: Timer, subjects: list[str], rounds: int) -> dict[str, list[float]]:
    runs = native.runs_in(_ROUND_SECONDS, subjects[0])
    for subject in subjects:
        native.ns_per_run(subject, runs)
    return interleave({name: partial(native.ns_per_run, name, runs) for name in subjects}, rounds)


def measure(settings: Settings) -> Iterator[Figure]:
    chain = _time_small_model("chain400", settings)
    yield _whole_run("chain400", chain, None)
    yield _time_added("on.added", "chain400", chain, 0.07)
    yield _against_counter(chain)
    yield _noting(settings)
    dynamic = _time_small_model("chain400_dynamic", settings)
    yield _time_added("on.added_dynamic", "chain400, other shapes at every run", dynamic, 0.1)
    yield _whole_run("encoder_xnnpack", _time_small_model("encoder_xnnpack", settings), 1.18)
    for name, title in _PRETRAINED.items():
        key, what = f"on.{name}", f"On, whole run: {title}"
        if settings.real_models:
            yield _on_over_off(key, what, settings.real_models / f"{name}.pte", "enable", settings)
        else:
            yield Figure(key, what, "off", None, at_most=1.01, note="give --real-models")
    what = "On, whole-run level: chain400"
    yield _on_over_off("on.runs_level", what, small_model("chain400"), "enable_runs", settings)


def check_pretrained(folder: Path) -> None:
    names = [f"{name}{suffix}" for name in _PRETRAINED for suffix in (".pte", ".npz")]
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise EtprofError(
            f"--real-models {folder} lacks {', '.join(missing)}. "
            "docs/performance.md says how to export them."
        )


class _Timed(NamedTuple):
    events: float
    times: dict[str, list[float]]


def _time_small_model(name: str, settings: Settings) -> _Timed:
    with timer(small_model(name)) as native, progress(f"Timing {name}"):
        (events,) = native.ask("enable")
        subjects = ["off", "on", "module", "etdumpgen", "clock_only"]
        return _Timed(events, time_rounds(native, subjects, settings.rounds))


def _whole_run(name: str, timed: _Timed, at_most: float | None) -> Figure:
    details = {f"{subject}_ns": median(values) for subject, values in timed.times.items()}
    details["events"] = timed.events
    value, spread = middle(ratios(timed.times["on"], timed.times["off"]))
    what = f"On, whole run: {name}"
    return Figure(f"on.{name}", what, "off", value, at_most=at_most, spread=spread, details=details)


def _time_added(key: str, title: str, timed: _Timed, at_most: float) -> Figure:
    events, times = timed
    ours, theirs = added(times, "on", "off"), added(times, "etdumpgen", "module")
    value, spread = middle(ratios(ours, theirs))
    floor = median(ratios(added(times, "clock_only", "module"), theirs))
    return Figure(
        key,
        f"On, time added: {title}",
        "what ETDumpGen adds",
        value,
        at_most=at_most,
        spread=spread,
        note=f"a tracer that only reads the counter: {floor:.3f}",
        details={
            "ns_per_event": median(ours) / events,
            "etdumpgen_ns_per_event": median(theirs) / events,
            "clock_only_ratio": floor,
        },
    )


def _against_counter(timed: _Timed) -> Figure:
    """This ratio depends less on how slow the processor's counter is than the one to ETDumpGen."""
    floor = added(timed.times, "clock_only", "module")
    value, spread = middle(ratios(added(timed.times, "on", "off"), floor))
    return Figure(
        "on.added_counter",
        "On, time added: chain400",
        "a tracer that only reads the counter, twice an event",
        value,
        at_most=0.8,
        spread=spread,
        details={"clock_only_ns_per_event": median(floor) / timed.events},
    )


def _noting(settings: Settings) -> Figure:
    with timer(small_model("add")) as native:
        times = time_rounds(native, ["noting", "clock"], settings.rounds)
    value, spread = middle(ratios(times["noting"], times["clock"]))
    details = {f"{subject}_ns": median(values) for subject, values in times.items()}
    what = "On, noting a run's start and end in the journal"
    against = "one reading of System.nanoTime()'s clock"
    return Figure("on.noting", what, against, value, at_most=1, spread=spread, details=details)


def _on_over_off(key: str, what: str, model: Path, enable: str, settings: Settings) -> Figure:
    times: dict[str, list[float]] = {"off": [], "on": []}
    processes = 1 if settings.quick else _PROCESSES
    with progress(f"Timing {model.stem}"):
        for _ in range(processes):
            with timer(model) as native:
                native.ask(enable)
                rounds = time_rounds(native, list(times), settings.rounds // processes)
            times = {subject: times[subject] + rounds[subject] for subject in times}
    value, spread = middle(ratios(times["on"], times["off"]))
    details = {f"{subject}_ns": median(values) for subject, values in times.items()}
    return Figure(key, what, "off", value, at_most=1.01, spread=spread, details=details)
