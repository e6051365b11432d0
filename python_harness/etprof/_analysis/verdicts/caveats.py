"""What else, besides the model, differs between the samples or weakens them."""

from collections import Counter
from collections.abc import Iterator

from etprof._analysis.stats import median
from etprof._analysis.verdicts.breakdowns import Inputs
from etprof._analysis.verdicts.inputs import Matcher
from etprof._analysis.verdicts.samples import Samples
from etprof._base.units import plural
from etprof._trace import histogram

#: Prompts whose lengths differ by more than this are other inputs.
_PROMPT_RATIO = 1.2


def warnings(before: Samples, after: Samples, matcher: Matcher) -> Iterator[str]:
    """What changes the meaning of the verdict."""
    if matcher.inputs_differ:
        old, new = map(_describe_mix, matcher.mixes)
        yield f"The inputs differ, which may explain a change. Before: {old}. After: {new}."
    prompts = [_usual_prompt(side) for side in (before, after)]
    if min(prompts) and max(prompts) > _PROMPT_RATIO * min(prompts):
        yield f"The inputs differ: prompts had {prompts[0]:g} tokens before, {prompts[1]:g} after."
    for side in (before, after):
        if failed := sum(sample.failed_runs for sample in side.each):
            runs = failed + sum(sample.runs for sample in side.each)
            yield f"{failed:,} of {plural(runs, 'run')} failed in {side.name}, and are in no time."
        replies = [reply for sample in side.each for reply in sample.generations]
        if failed := sum(reply.failed for reply in replies):
            yield f"{failed:,} of {len(replies):,} replies failed in {side.name}."


def notes(before: Samples, after: Samples) -> Iterator[str]:
    sides = before, after
    for what in dict.fromkeys(w for side in sides for s in side.each for w in s.conditions):
        old, new = (
            {s.conditions[what] for s in side.each if what in s.conditions} for side in sides
        )
        if len(old | new) > 1:
            listed = [", ".join(sorted(values)[:5]) or "unknown" for values in (old, new)]
            yield f"The samples have different {what}: {listed[0]} before, {listed[1]} after."
    if any(sample.rounded for side in sides for sample in side.each):
        yield (
            "Times include the runs that were timed but not kept, "
            f"and are within {100 * histogram.ERROR:.1f}%."
        )
    for side in sides:
        yield from _notes_on(side)
    preempted = [s.name for s in sides if 2 * sum(each.preempted for each in s.each) > len(s.each)]
    if preempted:
        whose = "both sides" if len(preempted) > 1 else preempted[0]
        yield f"The runs of {whose} were preempted. Measure again on an idle device."


def _notes_on(side: Samples) -> Iterator[str]:
    if any(sample.cold for sample in side.each):
        yield (
            f"{side.name} has a trace with only a first run, which is slower than later ones. "
            "Capture several runs."
        )
    if slow_only := sum(sample.slow_only for sample in side.each):
        whole = slow_only == len(side.each)
        yield (
            f"{side.name} kept only slow runs and did not count the others, so its usual time is "
            "unknown. Upgrade the app's etprof library, or capture with no threshold."
            if whole
            else f"Traces in {side.name} that kept only slow runs, and did not count the others, "
            "are left out."
        )
    if lost := sum(sample.lost_runs for sample in side.each):
        yield f"{side.name} lost {plural(lost, 'run')} to the size limit, with their times."
    if side.traces > len(side.each):
        processes = "one process" if len(side.each) == 1 else f"{len(side.each):,} processes"
        yield f"The {side.traces:,} traces in {side.name} come from {processes}, and count so."
    if any(s.generations and s.generations[0].generated_tokens < 0 for s in side.each):
        yield f"{side.name} counted pieces of text, which may be several tokens each."


def _describe_mix(mix: Counter[Inputs]) -> str:
    runs = +mix
    if len(runs) == 1:
        return str(next(iter(runs)))
    total = sum(runs.values())
    common = [
        f"{str(inputs) or 'others'} in {count / total:.0%}" for inputs, count in runs.most_common(3)
    ]
    return ", ".join(common) + (", ..." if len(runs) > 3 else "")


def _usual_prompt(side: Samples) -> float:
    replies = (reply for sample in side.each for reply in sample.generations)
    lengths = [reply.prompt_tokens for reply in replies if reply.prompt_tokens > 0]
    return median(lengths) if lengths else 0
