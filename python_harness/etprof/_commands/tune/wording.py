"""A tuning in words."""

from pathlib import Path

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.accuracy.thresholds import decibels
from etprof._analysis.verdicts.results import Comparison
from etprof._analysis.verdicts.rules import NEGLIGIBLE_PERCENT
from etprof._commands.tune.results import Step, speedup


def gain(comparison: Comparison) -> str:
    return f"{speedup(comparison.change.percent):.2f}×"


def gain_interval(comparison: Comparison) -> str:
    change = comparison.change
    return f"{speedup(change.high):.2f} to {speedup(change.low):.2f}"


def step_line(step: Step) -> str:
    figures = [gain(step.comparison)] if step.comparison else []
    figures += [decibels(step.sqnr_db)] if step.sqnr_db is not None else []
    said = ", ".join(filter(None, (*figures, step.reason)))
    return f"{'Kept' if step.outcome == 'kept' else 'Dropped'} {step.name}: {said}"


def not_faster(comparison: Comparison) -> str:
    if comparison.verdict == "unclear" and comparison.change.low < -NEGLIGIBLE_PERCENT:
        return f"too noisy to tell ({gain_interval(comparison)}): a longer --time-limit may help"
    return "slower" if comparison.verdict == "slower" else "no faster"


def missed(accuracy: Accuracy, bound_db: float) -> str:
    return f"{_worst(accuracy)}, and {bound_db:.4g} dB is needed"


def unusable(export: Path, accuracy: Accuracy) -> str:
    return (
        f"{export}: lowered as it is, it already disagrees with eager PyTorch: {_worst(accuracy)}. "
        "Export after model.eval(), and without random operators."
    )


def _worst(accuracy: Accuracy) -> str:
    worst = accuracy.worst
    state = worst.mismatch or (
        f"differs in {worst.differing:,} of {worst.elements:,} elements"
        if worst.sqnr_db is None
        else f"is at {worst.sqnr_db:.1f} dB"
    )
    return f"output {worst.output} of {Path(worst.sample).name} {state}"
