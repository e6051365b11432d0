"""The floats that NumPy lacks, bfloat16 and the four of 8 bits, to and from float32."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: By PyTorch's name: the bits of the fraction, and the exponent's bias.
_FLOAT8 = {
    "float8_e5m2": (2, 15),
    "float8_e4m3fn": (3, 7),
    "float8_e5m2fnuz": (2, 16),
    "float8_e4m3fnuz": (3, 8),
}
NAMES = frozenset({"bfloat16", *_FLOAT8})

_SIGN = 0x80


def decode(dtype: str, data: bytes) -> NDArray[Any]:
    """Exact."""
    if dtype == "bfloat16":
        return np.frombuffer(np.frombuffer(data, "<u2").astype("<u4") << 16, "<f4")
    return _values(dtype)[np.frombuffer(data, np.uint8)]


def encode(dtype: str, array: NDArray[Any]) -> bytes:
    """Rounds to the nearest, ties to even. What is too large becomes infinite, or else NaN."""
    values = array.astype("<f4").reshape(-1)
    if dtype == "bfloat16":
        bits = values.view("<u4")
        nearest_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
        return np.where(np.isnan(values), 0x7FC0, nearest_even).astype("<u2").tobytes()
    table = _values(dtype)
    finite = table[:_SIGN][np.isfinite(table[:_SIGN])]
    # The code after the largest number's is infinity's, or a NaN's.
    steps = np.append(finite, 2 * finite[-1] - finite[-2])
    middles = (steps[:-1] + steps[1:]) / 2
    below, above = (np.searchsorted(middles, np.abs(values), side) for side in ("left", "right"))
    codes: NDArray[Any] = np.where(below % 2 == 0, below, above)
    has_negative_zero = not np.isnan(table[_SIGN])
    codes |= _SIGN * (np.signbit(values) & (has_negative_zero | (codes != 0)))
    codes[np.isnan(values)] = _SIGN - has_negative_zero
    return codes.astype(np.uint8).tobytes()


@cache
def _values(dtype: str) -> NDArray[Any]:
    """The value of each of the 256 codes."""
    fraction_bits, bias = _FLOAT8[dtype]
    exponent, fraction = np.divmod(np.arange(_SIGN), 1 << fraction_bits)
    sizes = ((exponent > 0) + fraction / (1 << fraction_bits)) * 2.0 ** (exponent.clip(1) - bias)
    if dtype == "float8_e5m2":
        sizes[-4:] = np.inf, np.nan, np.nan, np.nan
    elif dtype == "float8_e4m3fn":
        sizes[-1] = np.nan
    values = np.concatenate([sizes, -sizes]).astype("<f4")
    if dtype.endswith("uz"):  # no negative zero: its code is the only NaN
        values[_SIGN] = np.nan
    return values
