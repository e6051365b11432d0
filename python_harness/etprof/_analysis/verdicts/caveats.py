"""What else, besides the model, differs between the samples or weakens them."""

from collections.abc import Iterator

from etprof._analysis.verdicts.samples import Samples
from etprof._analysis.verdicts.slicing import Slicer
from etprof._base.units import plural
from etprof._trace import histogram

_PARTS = {"tag": "tags", "sizes": "inputs", "phone": "devices"}


def warnings(before: Samples, after: Samples, slicer: Slicer) -> Iterator[str]:
    """What changes the meaning of the verdict."""
    for part, (old, new) in slicer.unlike.items():
        yield f"The {_PARTS[part]} differ, which may explain a change: {old} before, {new} after."
    for side in (before, after):
        if slow_only := sum(sample.slow_only for sample in side.each):
            yield (
                f"{side.name} kept only slow runs and did not count the others, so its usual time "
                "is unknown. Upgrade the app's etprof library, or capture with no threshold."
                if slow_only == len(side.each)
                else f"Traces in {side.name} that kept only slow runs, and did not count the "
                "others, are left out."
            )
        if failed := sum(sample.failed_runs for sample in side.each):
            runs = plural(failed + sum(sample.runs for sample in side.each), "run")
            yield f"{failed:,} of {runs} failed in {side.name}. They are left out of the timings."
        replies = [reply for sample in side.each for reply in sample.generations]
        if failed := sum(reply.failed for reply in replies):
            yield f"{failed:,} of {len(replies):,} replies failed in {side.name}."
        if died := sum(launch.died for launch in side.launches):
            processes = plural(len(side.launches), "process", "processes")
            yield f"{died:,} of {processes} died inside a run in {side.name}."
            if not (before.launches and after.launches):
                yield "The other side does not report deaths, so they are not judged."


def notes(before: Samples, after: Samples) -> Iterator[str]:
    sides = before, after
    for what in dict.fromkeys(w for side in sides for s in side.each for w in s.conditions):
        old, new = (
            {s.conditions[what] for s in side.each if what in s.conditions} for side in sides
        )
        if len(old | new) > 1 and old != new:
            listed = [", ".join(sorted(values)[:5]) or "unknown" for values in (old, new)]
            yield f"The samples have different {what}: {listed[0]} before, {listed[1]} after."
    if any(runs.rounded for side in sides for sample in side.each for runs in sample.by_inputs):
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
    if lost := sum(sample.lost_runs for sample in side.each):
        yield f"{side.name} lost {plural(lost, 'run')} to the size limit, with their times."
    if side.traces > len(side.each):
        processes = "one process" if len(side.each) == 1 else f"{len(side.each):,} processes"
        yield (
            f"The {side.traces:,} traces in {side.name} come from {processes}, and each process "
            "counts once."
        )
    if any(s.generations and s.generations[0].generated_tokens < 0 for s in side.each):
        yield f"{side.name} counted pieces of text, which may be several tokens each."
