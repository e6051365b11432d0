"""Telling samples that were made up, such as `torch.rand`, from real ones.

Ranges for quantising that come from made-up inputs do not fit real ones, and other made-up inputs
do not show it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from etprof._analysis.accuracy.scores import Array

#: Fewer values cannot be told from noise.
_LEAST_VALUES = 256
#: A figure must be within this many standard errors of what noise gives.
_ERRORS = 5
#: By distribution: its kurtosis, and the variance of that estimate times the count of values.
_KURTOSES = {"uniform noise": (1.8, 1.4), "Gaussian noise": (3.0, 24.0)}
#: Rounding to whole numbers or to half precision moves the moments by a little.
_SLACK = 0.02


def why_not_real(samples: Iterable[Mapping[int, Array]]) -> str | None:
    """Each sample holds its inputs by position. None unless most are plainly made up.

    The largest input decides, since a mask or a cache beside it may well be constant.
    """
    found: Counter[tuple[int, str]] = Counter()
    count = 0
    for sample in samples:
        count += 1
        kinds = {index: _made_up_as(array) for index, array in sample.items()}
        varied = [index for index in sample if kinds[index] != "constant"] or list(sample)
        largest = max(varied, key=lambda index: sample[index].size, default=None)
        if largest is not None and (kind := kinds[largest]):
            found[largest, kind] += 1
    if 2 * found.total() <= count:
        return None
    [((index, kind), times)] = found.most_common(1)
    return f"input {index} is {kind} in {times:,} of {count:,} sample{'s' * (count > 1)}"


def _made_up_as(array: Array) -> str | None:
    if array.size < _LEAST_VALUES:
        return None
    if (array == array.flat[0]).all():
        return "constant"
    is_measured = array.dtype.kind == "f" or (array.dtype.kind in "iu" and array.itemsize <= 2)
    if not (is_measured and np.isfinite(array).all()):
        return None
    values = array.astype(np.float64)
    # Noise is often normalised as a picture would be, with a mean and a scale for each channel.
    colours = [axis for axis, length in enumerate(values.shape) if 1 < length <= 4]
    others = tuple(axis for axis in range(values.ndim) if axis not in colours[:1])
    values -= values.mean(axis=others, keepdims=True)
    spread = values.std(axis=others, keepdims=True)
    if not (spread > 0).all():
        return None
    values /= spread
    if _neighbours_are_alike(values) or not _is_near(float(np.mean(values**3)), 0, 6 / values.size):
        return None
    kurtosis = float(np.mean(values**4))
    for name, (expected, variance) in _KURTOSES.items():
        if _is_near(kurtosis, expected, variance / values.size):
            return name
    return None


def _neighbours_are_alike(values: Array) -> bool:
    """They are in pictures, sound and any other measured signal."""
    for axis, length in enumerate(values.shape):
        if length > 1:
            along = np.moveaxis(values, axis, 0)
            products = along[1:] * along[:-1]
            if not _is_near(products.mean(), 0, 1 / products.size):
                return True
    return False


def _is_near(found: float, expected: float, variance: float) -> bool:
    return abs(found - expected) <= _ERRORS * math.sqrt(variance) + _SLACK
