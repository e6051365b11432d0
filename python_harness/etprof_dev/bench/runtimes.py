"""Whether the native runtime can stand for the AAR."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from etprof._base.console import progress
from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.workload import load_workload
from etprof_dev.bench.figures import Figure, Settings, interleave, middle, ratios, small_model

#: Processes differ more than the runs in one do, so there are many short ones.
_PLAN = Plan(0.1, 0.2, timed=Phase(5, 200, 0.1), profiled=Phase(1, 1, 0))
_PROCESSES = 31
_TOLERANCE = 0.03


def measure(settings: Settings) -> Iterator[Figure]:
    yield _agreement("encoder_xnnpack", small_model("encoder_xnnpack"), settings)
    folder = settings.real_models
    yield _agreement("ResNet-18", folder and folder / "resnet18_xnnpack.pte", settings)


def _agreement(name: str, model: Path | None, settings: Settings) -> Figure:
    figure = partial(
        Figure,
        f"runtimes.{name.lower().replace('-', '')}",
        f"Native runtime, median run: {name}",
        "the Java runtime",
        at_least=1 - _TOLERANCE,
        at_most=1 + _TOLERANCE,
    )
    if model is None:
        return figure(None, note="needs --real-models")
    workload = load_workload(model, inputs=model.with_suffix(".npz"), threads=1)
    with (
        TemporaryDirectory(prefix="etprof-") as scratch,
        progress(f"Timing {name} in both runtimes"),
    ):
        subjects = {}
        for runtime in Runtime:
            host = select_device("host", Setup(runtime))
            host.prepare()
            subjects[runtime.value] = partial(_median_ns, Job(host, [workload], Path(scratch)))
        times = interleave(subjects, 2 if settings.quick else _PROCESSES)
    value, spread = middle(ratios(times["native"], times["java"]))
    details = {f"{runtime}_ns": median(medians) for runtime, medians in times.items()}
    return figure(value, spread=spread, details=details)


def _median_ns(job: Job) -> float:
    return job.run(_PLAN)[0].percentile_ns(50)
