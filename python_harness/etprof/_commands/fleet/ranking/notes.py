"""What a reader must know so as not to misread a section's figures."""

from collections.abc import Iterator, Mapping, Sequence

from etprof._commands.fleet.ranking.groups import Totals
from etprof._commands.fleet.ranking.results import Group
from etprof._trace import histogram


def section_notes(
    totals: Sequence[Totals],
    listed: Sequence[Group],
    threshold_ns: int,
    other_mixes: Mapping[str, str],
) -> Iterator[str]:
    """`totals` are of all the section's groups. `other_mixes` says, by a group's label, what
    differs between it and its baseline."""
    if threshold_ns:
        yield from _threshold_notes(totals, threshold_ns)
    low = min(each.min_sample_rate for each in totals)
    high = max(each.max_sample_rate for each in totals)
    if low < 1:
        rate = f"{100 * low:g}%" + (f" to {100 * high:g}%" if high > low else "")
        yield f"Runs were sampled at {rate}. Counts are of timed runs, but every death is counted."
    if dropped := sum(each.dropped_runs for each in totals):
        yield f"Runs lost to the size limit of their captures: {dropped:,}."
    if shared := sum(each.shared_drops for each in totals):
        yield (
            f"Traces that hold other methods too lost {shared:,} runs to the size limit, "
            "and do not say whose."
        )
    if uncounted := sum(each.uncounted_runs for each in totals):
        yield f"Runs that their captures had no room even to count: {uncounted:,}."
    if failed := sum(each.all_failed_runs for each in totals):
        yield f"Failed runs, which are left out of the timings: {failed:,}."
    if any(each.all_runs and not each.is_exact for each in totals):
        yield (
            "Percentiles include the runs that were timed but not kept, "
            f"and are within {100 * histogram.ERROR:.1f}%."
        )
    for mix in sorted(set(other_mixes.values())):
        labels = [label for label, each in other_mixes.items() if each == mix]
        yield (
            f"The {mix.removeprefix('its ')} differ from the baseline's in: {'; '.join(labels[:5])}"
            f"{'; ...' * (len(labels) > 5)}. That moves their percentiles. The order and the "
            "change set like runs against like."
        )
    if any(0 < each.detailed_runs < each.runs for each in totals):
        yield "Some runs were recorded without operators. They count in the timings only."
    if len({group.model_id for group in listed}) > 1:
        yield "Groups that ran different model files are compared by kind of operator."
    if omitted := len(totals) - len(listed):
        yield f"Groups that are not shown: {omitted:,}. Raise --top, or write a page with -o."


def _threshold_notes(totals: Sequence[Totals], threshold_ns: int) -> Iterator[str]:
    kept = f"Only runs slower than {threshold_ns / 1e6:g} ms were kept"
    if any(each.all_runs for each in totals):
        yield (
            f"{kept} with their operators; the figures are of all runs. To see why faster runs "
            "differ, capture a small sample with no threshold."
        )
    if filtered := sum(each.filtered_runs for each in totals):
        yield (
            f"{kept} in traces that do not count the others, with {filtered:,} runs in all. Their "
            "percentiles are of the slow runs, not of all runs, so they rank no group. "
            "Upgrade the app's etprof library."
        )
