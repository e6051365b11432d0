"""Slices of like runs, and what each process measured in them. This is the input of the rule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from etprof._analysis.times.contexts import group_keys
from etprof._trace import Context
from etprof._trace.arrays import Array
from etprof._trace.facts import Shapes


class Slice(NamedTuple):
    """Runs that are alike. A part is "" where it is unknown.

    In a result, a part is None where the change is of several slices that differ in it.
    """

    method: str | None = ""
    tag: str | None = ""
    sizes: str | None = ""
    phone: str | None = ""

    def includes(self, other: "Slice") -> bool:
        return all(mine in (None, theirs) for mine, theirs in zip(self, other, strict=True))


WHOLE = Slice(None, None, None, None)


@dataclass(frozen=True)
class Summaries:
    """One side of a verdict. The arrays have one row for each slice that a process ran."""

    #: Any integer that identifies the process. If the sides took turns, a pair shares it.
    process: Array
    #: An index into the list of slices, which the two sides share.
    slice: Array
    #: How many runs or replies there were, the failed ones included. At least one.
    runs: Array
    failed: Array
    #: By their names in `figures.FIGURES`, such as "p50_ns". NaN where a row lacks the figure.
    figures: Mapping[str, Array]
    #: The usual `SizeRange.size` of the row's runs, or their prompt's length. NaN if unknown.
    #: With it, a shift towards the long end of a range is not taken for a slowdown.
    size: Array | None = None
    #: Two columns: the lowest and highest factor by which chance may have moved "p50_ns", where a
    #: row has few runs. It counts only where the processes are too few to show that themselves.
    span: Array | None = None


class SizeRange(NamedTuple):
    name: str  #: such as "[1,16]", or "[1,17..32]" where there are many shapes
    size: int  #: of these shapes themselves: the elements of the largest input that varies


def size_ranges(shapes: Iterable[Shapes]) -> dict[Shapes, SizeRange]:
    """The range of each of one method's shapes. Give those of both sides, so that they match."""
    distinct = list(dict.fromkeys(shapes))
    varies = [len(set(column)) > 1 for column in zip(*distinct, strict=False)]

    def size(inputs: Shapes) -> int:
        varying = (shape for shape, each in zip(inputs, varies, strict=False) if each and shape)
        return max([1, *map(prod, varying)])

    keys = group_keys([Context(shapes=each) for each in distinct])
    return {
        each: SizeRange(key.inputs, size(each)) for each, key in zip(distinct, keys, strict=True)
    }


def prompt_range(tokens: int) -> str:
    """The sizes of a slice of replies. Each range ends at a power of two."""
    if tokens <= 0:
        return ""
    end = max(16, 1 << (tokens - 1).bit_length())
    return f"prompts of {1 if end == 16 else end // 2 + 1}..{end} tokens"


def phone_kind(labels: Mapping[str, str | None]) -> str:
    """The phone's model, or else its chip.

    The Android version is left out: it changes between releases, and would leave few counterparts.
    """
    return (labels.get("device") or labels.get("soc") or "").strip()
