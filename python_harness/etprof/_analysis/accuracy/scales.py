"""What an error is measured against: an output's usual level, and that of each of its parts.

A detector returns boxes in pixels and scores under 1 in one tensor. Measured as a whole, the boxes
would hide any error in the scores. A level is a root mean square, since squares can overflow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from etprof._analysis.accuracy.scores import Array

#: Stands for identical outputs, and its negative for no likeness at all. JSON has no infinity.
MAX_SQNR_DB = 300.0

#: A longer axis counts time or positions, not channels.
_LONGEST_AXIS = 4096
#: A channel's level is known once it has had this many values other than zero.
_LEAST_VALUES = 8
#: Channels are split where their sorted levels jump by the first factor, or span the second.
_GAP, _SPAN = 10, 30
#: No part's level counts as less than this share of the largest: some channels are all but dead.
_LOWEST_LEVEL = 1e-5
#: The usual power is at most this many times the upper quartile's, so one huge run hides nothing.
_MOST_ABOVE_QUARTILE = 10
_RANGES_NAMED = 4


@dataclass(frozen=True)
class AxisLevels:
    """One run, with an entry for each channel (index) of one axis."""

    signal: Array
    noise: Array
    values: Array  #: how many of the reference's elements are not zero
    elements: int  #: in each channel


@dataclass(frozen=True)
class Part:
    name: str
    axis: int
    sqnrs_db: Array  #: of each run


def level(values: Array, axis: int | tuple[int, ...] | None = None) -> Array:
    largest = float(np.abs(values).max(initial=0)) or 1.0
    found: Array = largest * np.sqrt(np.square(values / largest).mean(axis=axis))
    return found


def axis_levels(reference: Array, error: Array) -> dict[int, AxisLevels]:
    """By axis, for those that may hold channels."""
    largest_signal, largest_noise = (float(np.abs(a).max()) or 1.0 for a in (reference, error))
    signal, noise = np.square(reference / largest_signal), np.square(error / largest_noise)
    nonzero = reference != 0
    found = {}
    for axis, length in enumerate(reference.shape):
        if 1 < length <= _LONGEST_AXIS:
            others = tuple(other for other in range(reference.ndim) if other != axis)
            found[axis] = AxisLevels(
                largest_signal * np.sqrt(signal.mean(axis=others)),
                largest_noise * np.sqrt(noise.mean(axis=others)),
                np.asarray(nonzero.sum(axis=others), np.int32),
                reference.size // length,
            )
    return found


def scaled_sqnrs_db(signals: Array, noises: Array, least_level: float = 0.0) -> Array:
    """Each run's noise against its own signal, or against the usual one if that is larger."""
    largest = float(signals.max()) or 1.0
    powers = np.sort(np.square(signals / largest))
    usual = min(powers.mean(), _MOST_ABOVE_QUARTILE * powers[len(powers) * 3 // 4])
    scales = np.maximum(signals, max(largest * np.sqrt(usual), least_level))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = 20 * (np.log10(scales) - np.log10(noises))
    return np.where(noises == 0, MAX_SQNR_DB, ratios.clip(-MAX_SQNR_DB, MAX_SQNR_DB))


def parts_of(runs: Sequence[dict[int, AxisLevels]]) -> Iterator[Part]:
    """The groups of channels of different levels, along each axis that is the same in all runs."""
    for axis, first in runs[0].items():
        if all(axis in run and len(run[axis].signal) == len(first.signal) for run in runs):
            yield from _parts_along(axis, [run[axis] for run in runs])


def _parts_along(axis: int, runs: Sequence[AxisLevels]) -> Iterator[Part]:
    signals, noises = np.array([r.signal for r in runs]), np.array([r.noise for r in runs])
    values = np.sum([run.values for run in runs], axis=0)
    known = np.flatnonzero(values >= _LEAST_VALUES)
    if len(known) < 2:
        return
    # Zeros are left out of a channel's level, or one that is seldom active would look small.
    share_active = values[known] / sum(run.elements for run in runs)
    levels = level(signals[:, known], axis=0) / np.sqrt(share_active)
    least_level = _LOWEST_LEVEL * float(levels.max())
    order = np.argsort(levels)
    groups = np.split(known[order], _cuts(np.maximum(levels[order], least_level)))
    if len(groups) > 1:
        groups[0] = np.append(groups[0], np.flatnonzero(values < _LEAST_VALUES))
        for channels in groups:
            signal, noise = (level(each[:, channels], axis=1) for each in (signals, noises))
            yield Part(_name(axis, channels), axis, scaled_sqnrs_db(signal, noise, least_level))


def _cuts(rising: Array) -> list[int]:
    """Where to split rising levels into groups of one scale."""
    steps = rising[1:] / rising[:-1]
    cuts, pending = [], [(0, len(rising))]
    while pending:
        start, end = pending.pop()
        if end - start > 1:
            cut = start + 1 + int(steps[start : end - 1].argmax())
            if steps[cut - 1] >= _GAP or rising[end - 1] >= _SPAN * rising[start]:
                cuts.append(cut)
                pending += [(start, cut), (cut, end)]
    return sorted(cuts)


def _name(axis: int, channels: Array) -> str:
    ranges = []
    for _, members in groupby(enumerate(sorted(channels.tolist())), lambda each: each[1] - each[0]):
        first, *rest = (channel for _, channel in members)
        ranges.append(f"{first} to {rest[-1]}" if rest else str(first))
    listed = ", ".join(ranges[:_RANGES_NAMED])
    if len(ranges) > _RANGES_NAMED:
        return f"{len(channels):,} channels of axis {axis} ({listed}, ...)"
    return f"channel{'s' if len(channels) > 1 else ''} {listed} of axis {axis}"
