"""Which event lies inside which, and so the time that each has to itself."""

from dataclasses import dataclass

import numpy as np

from etprof._trace.arrays import Array, group_order


@dataclass(frozen=True)
class Nesting:
    #: Sorts the given events so that children come before parents. The rest is in this order.
    order: Array | slice
    start: Array
    duration: Array
    self_time: Array
    depth: Array


def nest(start: Array, end: Array, is_root: Array) -> Nesting:
    """Nest intervals. Roots do not touch each other, and every other interval lies within one.

    Where two overlap in part, as estimates can, the shared time goes to the one that ends first.
    So self times are never negative, and add up to the roots' durations.
    """
    order: Array | slice = slice(None)
    if not _is_children_first(start, end, is_root):
        order = np.lexsort((is_root, -start, end))
        start, end, is_root = start[order], end[order], is_root[order]
    family = _find_parents(start, end, is_root)
    if family is None:
        start = _trim_overlaps(start, end)
        family = _find_parents(start, end, is_root)
    assert family is not None
    children, parents, depth = family
    duration = end - start
    in_children = np.bincount(parents, duration[children], len(start)).astype(np.int64)
    return Nesting(order, start, duration, duration - in_children, depth)


def _is_children_first(start: Array, end: Array, is_root: Array) -> bool:
    if (end[1:] < end[:-1]).any():
        return False
    tie = np.flatnonzero(end[1:] == end[:-1])
    inside_previous = (start[tie + 1] > start[tie]) & (start[tie + 1] < end[tie + 1])
    return not (is_root[tie] | inside_previous).any()


def _find_parents(start: Array, end: Array, is_root: Array) -> tuple[Array, Array, Array] | None:
    """Children, their parents, and every depth; or None if some intervals overlap in part."""
    count = len(start)
    # An interval's descendants are those that end after it starts and are stored before it.
    first = np.minimum(np.searchsorted(end, start, "right"), np.arange(count))
    roots = np.flatnonzero(is_root)
    first[roots] = np.append(0, roots + 1)[:-1]
    depth = np.cumsum(np.bincount(first, minlength=count) - 1, dtype=np.int32)
    by_depth, levels = group_order(depth, int(depth.max(initial=0)) + 1)
    children = by_depth[levels[1] :]
    # Siblings are now side by side, and the last of them is stored right before their parent.
    last = np.flatnonzero(depth[children + 1] < depth[children])
    parents = np.repeat(children[last] + 1, np.diff(last, prepend=-1))
    nested = (start[parents] <= start[children]) & (first[parents] <= first[children])
    return (children, parents, depth) if nested.all() else None


def _trim_overlaps(start: Array, end: Array) -> Array:
    trimmed = []
    outermost: list[tuple[int, int]] = []
    for begins, ends in zip(start.tolist(), end.tolist(), strict=True):
        while outermost and outermost[-1][0] >= begins:
            outermost.pop()
        if outermost:
            begins = max(begins, outermost[-1][1])
        trimmed.append(begins)
        outermost.append((begins, ends))
    return np.array(trimmed, np.int64)
