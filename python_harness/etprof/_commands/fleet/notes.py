"""What keeps a section's figures from being the latency that users see."""

from collections.abc import Iterator, Sequence

from etprof._commands.fleet.queries import Record
from etprof._commands.fleet.ranking import ENOUGH_RUNS
from etprof._trace import histogram


def section_notes(members: Sequence[Record], shown: Sequence[Record]) -> Iterator[str]:
    def total(count: str) -> int:
        return sum(record[count] for record in members)

    if threshold := members[0]["slower_than_ns"]:
        yield from _threshold_notes(members, threshold)
    low = min(record["min_sample_rate"] for record in members)
    high = max(record["max_sample_rate"] for record in members)
    if low < 1:
        rate = f"{100 * low:g}%" + (f" to {100 * high:g}%" if high > low else "")
        yield f"Runs were sampled at {rate}. Counts are of timed runs" + (
            ", and each weighs the same whatever its rate." if high > low else "."
        )
    if dropped := total("dropped_runs"):
        yield f"Runs lost to the size limit of their captures: {dropped:,}."
    if shared := total("shared_drops"):
        yield (
            f"Traces that hold other methods too lost {shared:,} runs to the size limit, "
            "and do not say whose."
        )
    if uncounted := total("uncounted_runs"):
        yield f"Runs that their captures had no room even to count: {uncounted:,}."
    if failed := total("all_failed_runs"):
        yield f"Failed runs, which are in no percentile or mean: {failed:,}."
    if any(record["all_percentiles"] and not record["is_exact"] for record in shown):
        yield (
            "Percentiles include the runs that were timed but not kept, "
            f"and are within {100 * histogram.ERROR:.1f}%."
        )
    if other := [record["label"] for record in shown if record["other_inputs"]]:
        yield (
            f"The inputs differ from the baseline's in: {', '.join(other[:5])}"
            f"{', ...' if len(other) > 5 else ''}. Add tag or shapes to --by to see like with like."
        )
    if any(record["detailed_runs"] < record["runs"] for record in shown):
        yield "Some runs were recorded without operators. They count in the percentiles only."
    if len({record["model_id"] for record in shown}) > 1:
        yield "Groups that ran different model files are compared by kind of operator."
    if small := sum(0 < record["all_runs"] < ENOUGH_RUNS for record in shown):
        yield f"Groups with under {ENOUGH_RUNS} runs, whose figures may be chance: {small}."
    if omitted := len(members) - len(shown):
        yield f"Groups that are not shown: {omitted:,}. Raise --top."


def _threshold_notes(members: Sequence[Record], threshold: int) -> Iterator[str]:
    kept = f"Only runs slower than {threshold / 1e6:g} ms were kept"
    if any(record["all_runs"] for record in members):
        yield (
            f"{kept} with their operators; the figures are of all runs. To see why faster runs "
            "differ, capture a small sample with no threshold."
        )
    if chosen := sum(record["chosen_runs"] for record in members):
        yield (
            f"{kept} in traces that do not count the others, with {chosen:,} runs in all. Their "
            "percentiles are of the slow runs, not of all runs, so they rank no group. "
            "Upgrade the app's etprof library."
        )
