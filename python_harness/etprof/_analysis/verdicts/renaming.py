"""Runs that seem to be the same work under a new name.

A new tag or a new name for a model leaves its runs with no counterpart, so that any slowdown in
them would go unseen. They cannot safely be paired, since the work may really be another.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from etprof._analysis.verdicts.slices import Slice
from etprof._analysis.verdicts.tables import Table

#: Thin slices lack a counterpart by chance, so a smaller share of the use than this is no sign.
_LEAST_SHARE = 0.02


def find_renaming(slices: Sequence[Slice], tables: Sequence[Table]) -> tuple[Slice, Slice] | None:
    """The largest slice that went, with the one that came in its place. They differ only in their
    method or their tag, and the first side has no run at all under the new name."""
    before, after = (_shares(slices, table) for table in tables)
    for part in "method", "tag":
        known = {getattr(each, part) for each in before}
        gone = _by_the_rest(part, (each for each in before if each not in after))
        came = _by_the_rest(part, (each for each in after if getattr(each, part) not in known))
        moved = {
            rest: min(sum(before[each] for each in old), sum(after[each] for each in came[rest]))
            for rest, old in gone.items()
            if rest in came
        }
        if sum(moved.values()) >= _LEAST_SHARE:
            rest = max(moved, key=moved.__getitem__)
            return max(gone[rest], key=before.__getitem__), max(came[rest], key=after.__getitem__)
    return None


def _shares(slices: Sequence[Slice], table: Table) -> dict[Slice, float]:
    """Of the side's use, for each slice that it ran."""
    votes = table.by_slice(table.vote).tolist()
    total = sum(votes)
    return {each: vote / total for each, vote in zip(slices, votes, strict=True) if vote}


def _by_the_rest(part: str, slices: Iterable[Slice]) -> dict[Slice, list[Slice]]:
    """Gather the slices that differ only in this part."""
    found = defaultdict(list)
    for each in slices:
        found[each._replace(**{part: None})].append(each)
    return found
