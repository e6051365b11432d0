"""A tuning in words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.accuracy.wording import brief, describe_worst, why_no_verdict
from etprof._analysis.verdicts.results import Comparison
from etprof._base.units import plural
from etprof._commands.tune.fitting import ENOUGH_SAMPLES, Fitter
from etprof._commands.tune.results import Goal, Step, speedup
from etprof._pytorch.facts import Export, Layer
from etprof._pytorch.reference import Reference

_GIVE_SEQUENCES = (
    "Give --inputs a folder with a subfolder for each sequence, and a file for each run."
)


def gain(comparison: Comparison) -> str:
    return f"{speedup(comparison.change.percent):.2f}×"


def gain_interval(comparison: Comparison) -> str:
    change = comparison.change
    return f"{speedup(change.high):.2f} to {speedup(change.low):.2f}"


def step_line(step: Step) -> str:
    figures = [gain(step.comparison)] if step.comparison else []
    figures += [brief(step.accuracy)] if step.accuracy else []
    said = ", ".join(filter(None, (*figures, step.reason)))
    return f"{'Kept' if step.outcome == 'kept' else 'Dropped'} {step.name}: {said}"


def unusable(path: Path, accuracy: Accuracy, export: Export) -> str:
    if accuracy.verdict is None:
        return f"{path}: no step could be judged: {why_no_verdict(accuracy)}."
    cause = "ExecuTorch computes something else here, so simplify the export until the two agree."
    if export.random_operator:
        cause = (
            f"It draws random numbers ({export.random_operator}). Export after model.eval(), and "
            "pass any other random values as inputs."
        )
    return (
        f"{path}: lowered as it is, it already disagrees with eager PyTorch: "
        f"{describe_worst(accuracy)}. {cause}"
    )


def impossible_bound(path: Path, miss: str) -> str:
    return (
        f"{path}: even its own outputs in PyTorch cannot meet a bound: {miss}. Change that bound, "
        "or give --min-sqnr instead, which fits any output."
    )


def made_up_samples(why: str) -> str:
    return (
        f"--inputs: {why}, and int8 ranges taken from that would not fit real inputs. Give real "
        "samples. If real inputs do look like this, as a diffusion model's do, add --random-inputs."
    )


def state_notes(reference: Reference, goal: Goal, is_quantised: bool) -> Iterator[str]:
    if not reference.export.has_state:
        return
    runs = plural(reference.longest_sequence, "run")
    checked = f"The model has state, and was checked over {runs} in a row"
    if any(each.made_up for each in reference.sequences):
        yield f"{checked}, which go round the samples. Real sequences tell more. {_GIVE_SEQUENCES}"
    else:
        yield f"{checked}."
    if state := reference.emptiest_state:
        filled = f"The samples fill {state.filled:,} of the {state.size:,} places of {state.name}"
        if goal.thresholds and reference.leaves_state_unfilled:
            yield (
                f"{filled}, which cannot show how errors grow as it fills, so nothing was "
                "quantised. Give real sequences that fill more of it."
            )
        elif is_quantised:
            yield f"{filled}. Longer sequences would check the rest."


def sample_notes(
    fitter: Fitter, why_not_real: str | None, layers: Sequence[Layer]
) -> Iterator[str]:
    """For a model that was quantised."""
    if why_not_real:
        yield (
            f"The samples look made up: {why_not_real}. No range was taken from them, but the "
            "accuracy is only known for such inputs. Give real ones, or add --random-inputs."
        )
    if not fitter.held_out:
        yield (
            f"With {plural(len(fitter.fitted), 'sample')}, none could be held out: the model was "
            "judged on what it was fitted to, and may be worse on other inputs. Give a folder of "
            f"{ENOUGH_SAMPLES} or more."
        )
    elif fitter.refitted:
        yield (
            f"{plural(fitter.refitted, 'held-out sample')} missed the bounds at first, so the "
            "ranges were measured again with them. Other inputs may miss too: give more samples."
        )
    if unchecked := [layer.name for layer in layers if not layer.has_run]:
        yield (
            f"No sample takes the branch with {unchecked[0]}, so {plural(len(unchecked), 'layer')} "
            "stayed in float. Add a sample that takes it."
        )
