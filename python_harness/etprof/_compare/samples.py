"""One process's evidence: its usual time for a run, and for each layer and kind of operator."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from etprof._analysis.analyse import analyse
from etprof._analysis.profile import Profile, Row
from etprof._errors import EtprofError
from etprof._explain.explain import ModelFiles, explain
from etprof._kinds import FRAMEWORK
from etprof._trace import Capture, Method, read

#: What stands for XNNPACK's 0 µs, and for a time too short for the clock, in a ratio.
_UNDER_A_MICROSECOND_NS = 500.0
_LEAST_NS = 1.0


class Key(NamedTuple):
    """What survives a new export and a change of backend, as instruction ids do not."""

    layer: str | None
    kind: str


@dataclass(frozen=True)
class Part:
    ns: float  #: in one run
    events: float  #: in one run
    #: Its events last under a microsecond each, as far as their clock can tell.
    sub_microsecond: bool


@dataclass(frozen=True)
class Sample:
    total_ns: float
    runs: int
    preempted: bool
    capture: Capture | None
    method: Method | None
    #: By layer and kind; empty if no layer is known.
    by_layer: dict[Key, Part]
    by_kind: dict[Key, Part]
    #: It has no run but the first after a load.
    cold: bool = False


def read_profile(path: Path, method: str | None) -> Profile:
    """The one method of a trace that is to be compared."""
    profiles = [profile for profile in analyse(read(path)) if not profile.runs.failed.all()]
    names = ", ".join(f"{p.method.model} {p.method.method}" for p in profiles if p.method)
    if not profiles:
        raise EtprofError(f"{path}: holds no run that succeeded. Profile while the model runs.")
    if method is not None:
        profiles = [p for p in profiles if p.method is None or p.method.method == method]
    if not profiles:
        raise EtprofError(f"{path}: holds no run of {method!r}, only of {names}. Choose another.")
    if len(profiles) > 1 and not names:
        raise EtprofError(
            f"{path}: holds runs of {len(profiles)} different models or methods, and names none. "
            "Capture one alone."
        )
    if len(profiles) > 1:
        raise EtprofError(
            f"{path}: holds runs of {names}. Choose one with --method, or capture one model alone."
        )
    if profiles[0].time_unit != "ns":
        raise EtprofError(f"{path}: counts cycles, not time. Look at it with `etprof report`.")
    return profiles[0]


def make_sample(profile: Profile, files: ModelFiles | None) -> Sample:
    runs = profile.runs
    usual = runs.usual
    by_layer: dict[Key, list[Row]] = defaultdict(list)
    by_kind: dict[Key, list[Row]] = defaultdict(list)
    explanation = explain(profile, files)
    for row, origin in zip(profile.rows, explanation.origins, strict=True):
        by_layer[Key(None if origin.kind == FRAMEWORK else origin.layer, origin.kind)].append(row)
        by_kind[Key(None, origin.kind)].append(row)

    def measure(rows: list[Row]) -> Part:
        ns = float(np.median(profile.self_by_run(*rows)[usual]))
        events = max(1.0, sum(row.time.count for row in rows) / len(runs))
        if any(row.whole_microseconds for row in rows):
            return Part(max(ns, _UNDER_A_MICROSECOND_NS), events, ns <= 1000 * events)
        return Part(max(ns, _LEAST_NS), events, ns < 1000 * events)

    has_layers = any(key.layer is not None for key in by_layer)
    has_operators = any(row.role != "run" for row in profile.rows)
    return Sample(
        total_ns=max(float(np.median(runs.duration_ns[usual])), _LEAST_NS),
        runs=int(usual.sum()),
        preempted=any(finding.rule == "preempted" for finding in explanation.findings),
        capture=profile.capture,
        method=profile.method,
        by_layer={key: measure(rows) for key, rows in by_layer.items() if has_layers},
        by_kind={key: measure(rows) for key, rows in by_kind.items() if has_operators},
        cold=not runs.steady.any(),
    )
