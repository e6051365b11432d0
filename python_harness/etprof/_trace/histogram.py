"""The histogram in which a capture counts the times of all its runs, kept or not."""

from collections.abc import Iterable

import numpy as np

from etprof._trace.arrays import Array
from etprof._trace.facts import HISTOGRAM_BITS, Context

#: A bucket's middle differs from any time in it by at most this share of that time.
ERROR = 1 / (2 << HISTOGRAM_BITS)


def bucket_of(ns: int) -> int:
    shift = max(0, ns.bit_length() - HISTOGRAM_BITS - 1)
    return (shift << HISTOGRAM_BITS) + (ns >> shift)


LAST_BUCKET = bucket_of((1 << 63) - 1)


def bounds(buckets: Array) -> tuple[Array, Array]:
    """The shortest and the longest time that each bucket holds."""
    buckets = np.asarray(buckets, np.int64)
    shift = np.maximum(0, (buckets >> HISTOGRAM_BITS) - 1)
    low = (buckets - (shift << HISTOGRAM_BITS)) << shift
    return low, low + ((1 << shift) - 1)


def middles(buckets: Array) -> Array:
    low, high = bounds(buckets)
    middle: Array = low + (high - low) / 2
    return middle


def pooled(contexts: Iterable[Context]) -> tuple[Array, Array]:
    """The contexts' histograms as one: rising times, each within ERROR, and how many took each."""
    timed = [context for context in contexts if context.buckets]
    counts = np.zeros(LAST_BUCKET + 1, np.int64)
    for context in timed:
        counts[list(context.buckets)] += context.counts
    buckets = np.flatnonzero(counts)
    shortest = min((context.min_ns for context in timed), default=0)
    longest = max((context.max_ns for context in timed), default=0)
    return middles(buckets).clip(shortest, longest), counts[buckets]


def succeeded_runs(context: Context) -> int:
    """The inferences of the histogram, and the first ones."""
    return sum(context.counts) + context.first_runs


def timed_runs(context: Context) -> int:
    return succeeded_runs(context) + context.failed
