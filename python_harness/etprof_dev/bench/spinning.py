"""What it changes that the bundle's threads poll for work as long as an Android build's do."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from etprof._base.console import progress
from etprof._build.host import build_programs
from etprof._build.programs import SPIN_LIBRARY
from etprof._devices.host import HostDevice
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.workload import load_workload
from etprof_dev.bench.figures import Figure, Settings, interleave, middle, ratios, small_model

#: The first has portable operators between its delegates, during which the other threads wait.
_MODELS = ("encoder_xnnpack", "convnet_xnnpack")
_THREADS = 2
_PLAN = Plan(0.02, 0.05, timed=Phase(100, 100, 0), profiled=Phase(1, 1, 0))


def measure(settings: Settings) -> Iterator[Figure]:
    spin = str(build_programs() / SPIN_LIBRARY)
    for name in _MODELS:
        workload = load_workload(small_model(name), threads=_THREADS)
        with TemporaryDirectory(prefix="etprof-") as scratch, progress(f"Timing {name}"):
            timed = partial(_median_ns, Job(HostDevice(), [workload], Path(scratch)))
            subjects = {"wheel": partial(timed, ""), "android": partial(timed, spin)}
            times = interleave(subjects, 2 if settings.quick else 21)
        value, spread = middle(ratios(times["wheel"], times["android"]))
        yield Figure(
            f"spin.{name}",
            f"The wheel's short polling, median run on {_THREADS} threads: {name}",
            "polling as on Android",
            value,
            spread=spread,
            details={f"{way}_ns": median(medians) for way, medians in times.items()},
        )


def _median_ns(job: Job, preload: str) -> float:
    with patch.dict(os.environ, LD_PRELOAD=preload):
        return job.run(_PLAN)[0].percentile_ns(50)
