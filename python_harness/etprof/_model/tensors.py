"""Tensors as a model declares them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TensorInfo:
    """A tensor as the model declares it."""

    dtype: str  #: PyTorch's name, such as "float32", or XNNPACK's for its quantised types
    shape: tuple[int, ...]  #: upper bounds, if `dynamic`
    dynamic: bool = False

    def __str__(self) -> str:
        return f"{self.dtype}[{'<=' if self.dynamic else ''}{','.join(map(str, self.shape))}]"
