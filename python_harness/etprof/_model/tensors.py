"""Tensors as a model declares them."""

from dataclasses import dataclass
from math import prod

MAX_RANK = 16

#: By ScalarType code: PyTorch's name, and the bytes of one element.
_SCALAR_TYPES = {
    0: ("uint8", 1), 1: ("int8", 1), 2: ("int16", 2), 3: ("int32", 4), 4: ("int64", 8),
    5: ("float16", 2), 6: ("float32", 4), 7: ("float64", 8), 11: ("bool", 1), 12: ("qint8", 1),
    13: ("quint8", 1), 14: ("qint32", 4), 15: ("bfloat16", 2), 16: ("quint4x2", 1),
    17: ("quint2x4", 1), 22: ("bits16", 2), 23: ("float8_e5m2", 1), 24: ("float8_e4m3fn", 1),
    25: ("float8_e5m2fnuz", 1), 26: ("float8_e4m3fnuz", 1), 27: ("uint16", 2), 28: ("uint32", 4),
    29: ("uint64", 8),
    # The schema leaves these out, but the exporter writes them, as for an FFT.
    8: ("complex32", 4), 9: ("complex64", 8), 10: ("complex128", 16),
}  # fmt: skip
#: By ScalarType code.
DTYPES = {code: name for code, (name, _) in _SCALAR_TYPES.items()}
FLOATS = frozenset({"float16", "bfloat16", "float32", "float64"})
_ELEMENT_BYTES = dict(_SCALAR_TYPES.values())


@dataclass(frozen=True)
class TensorInfo:
    """A tensor as the model declares it."""

    dtype: str  #: PyTorch's name, such as "float32", or XNNPACK's for its quantised types
    shape: tuple[int, ...]  #: upper bounds, if `dynamic`
    dynamic: bool = False

    @property
    def nbytes(self) -> int:
        """Its size at its upper bounds. An element of an unknown type counts as one byte."""
        return prod(self.shape) * _ELEMENT_BYTES.get(self.dtype, 1)

    def __str__(self) -> str:
        return f"{self.dtype}[{'<=' if self.dynamic else ''}{','.join(map(str, self.shape))}]"
