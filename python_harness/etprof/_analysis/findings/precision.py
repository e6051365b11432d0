"""Arithmetic that is done in floating point and need not be."""

from etprof._analysis.findings.timings import Step, StepTimings, rows_of, slowest_place
from etprof._analysis.layers.results import Finding
from etprof._base.kinds import HEAVY
from etprof._base.units import plural

#: Quantising risks accuracy, which is not worth it for less.
_WORTH_QUANTISING_MS = 1.0


def float_arithmetic(timings: StepTimings) -> Finding | None:
    floats, quantised = weighted_layers(timings)
    if quantised or not floats:
        return None
    ms = timings.ms(floats)
    if ms < _WORTH_QUANTISING_MS or not timings.matters(ms, 0.4):
        return None
    return Finding(
        "float-arithmetic",
        "Floating-point convolutions and matrix multiplies dominate the run.",
        f"Float layers ({len(floats)}) take {timings.cost(ms)}." + slowest_place(floats),
        ms,
        "Quantise to int8 with XNNPACKQuantizer (dynamic for transformers, static for "
        "convolutions), then check the model's accuracy.",
        rows_of(floats),
    )


def skipped_by_quantiser(timings: StepTimings) -> Finding | None:
    floats, quantised = weighted_layers(timings)
    if not (floats and quantised and timings.matters(ms := timings.ms(floats), 0.1)):
        return None
    layers = plural(len(floats) + len(quantised), "layer")
    return Finding(
        "skipped-by-quantiser",
        f"The model is quantised, but {len(floats)} of its {layers} with weights stayed in float.",
        f"The float ones take {timings.cost(ms)}." + slowest_place(floats),
        ms,
        "Unless that was meant, write them as nn.Linear or nn.Conv2d, which the quantiser knows "
        "(it skips the Conv1D of transformers), and check its configuration.",
        rows_of(floats),
    )


def weighted_layers(timings: StepTimings) -> tuple[list[Step], list[Step]]:
    """XNNPACK's float layers and its quantised ones. Events name their types, such as QC8W."""
    floats: list[Step] = []
    quantised: list[Step] = []
    for step in timings.steps:
        event = step.row.xnnpack if step.kind in HEAVY else None
        # A batch matrix multiply has no weights, so the quantiser leaves it in float.
        if event and event.operator != "Batch Matrix Multiply":
            (quantised if any("Q" in word for word in event.types) else floats).append(step)
    return floats, quantised
