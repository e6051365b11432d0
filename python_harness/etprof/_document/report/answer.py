"""What a report says first: how long a run takes, and where most of that time goes."""

from etprof._analysis.layers.results import ROOT, UNPLACED
from etprof._base.units import plural, shares
from etprof._document.blocks import Block, Verdict
from etprof._document.report import ranking
from etprof._document.report.content import View
from etprof._document.terminal import clip


def blocks(view: View) -> list[Block]:
    profile = view.profile
    if not (headline := _how_long(view)):
        return []
    if profile.runs.failed.all() and not (view.all_runs and view.all_runs.steady):
        return [Verdict(headline, "bad")]
    if not (profile.has_operators and view.usual_ns):
        return [Verdict(headline)]
    slowest = _slowest(view)
    if profile.only_slow_runs and view.all_runs and view.all_runs.steady:
        slowest = f"In the slow runs that were kept, {slowest[0].lower()}{slowest[1:]}"
    return [Verdict(f"{headline} {slowest}", details=[_delegates(view)])]


def _how_long(view: View) -> str:
    profile, timed = view.profile, view.all_runs
    if timed and timed.steady:
        return f"The median recorded run takes {view.time(timed.steady.p50)}."
    if steady := view.steady_runs:
        which = "slow" if profile.only_slow_runs else "recorded"
        return f"The median {which} run takes {view.time(steady.p50)}."
    if first := view.first_runs:
        return f"The first run takes {view.time(first.p50)}, and the trace has no later one."
    return f"{plural(len(profile.runs), 'run')} failed, and none succeeded." * bool(profile.runs)


def _slowest(view: View) -> str:
    """A layer if the slowest has a name; else a type of operator."""
    layers = view.explanation.slowest_layers
    layer = max(layers, key=lambda each: each.usual_ns, default=None)
    if layer and layer.name not in (ROOT, UNPLACED):
        what, usual_ns = f"The slowest layer is `{clip(layer.name)}`", layer.usual_ns
    else:
        line = ranking.operator_lines(view)[0]
        what, usual_ns = f"The largest part is `{clip(line.label)}`", line.usual_ns
    return f"{what}, with {view.time(usual_ns)} ({usual_ns / view.usual_ns:.0%})."


def _delegates(view: View) -> str:
    outside_ns = view.usual_of(ranking.outside_delegates(view))
    parts = [view.usual_ns - outside_ns, outside_ns]
    inside, outside = (
        f"{view.time(part)} ({share})" for part, share in zip(parts, shares(parts), strict=True)
    )
    return f"The time inside delegates is {inside}, outside delegates {outside}."
