"""What the two formats of a weight take in a .pte. This needs no PyTorch."""

from dataclasses import dataclass

from etprof._pytorch.formats import GROUP


@dataclass(frozen=True)
class Layer:
    """One matrix of a model: the weight of a linear layer, an embedding table, or both."""

    name: str
    rows: int
    columns: int
    is_linear: bool
    is_table: bool

    @property
    def allows_4_bits(self) -> bool:
        return self.columns % GROUP == 0

    @property
    def centring_size(self) -> int:
        """The bytes of the mean input and of the bias, if the mean is taken off its inputs."""
        return 4 * (self.columns + self.rows) * self.is_linear

    def size(self, bits: int) -> int:
        """In bytes. A row's step is a float32, and a group's a bfloat16."""
        if bits == 8:
            return self.rows * (self.columns + 4)
        return self.rows * (self.columns // 2 + 2 * self.columns // GROUP)


@dataclass(frozen=True)
class Shape:
    """What must be known of a model to choose its layers' bits, and to call it."""

    layers: tuple[Layer, ...]
    other_bytes: int  #: An estimate of the rest of the .pte, without any centring.
    vocabulary: int
    context: int
    longest_window: int  #: Less than the context if some layers have a sliding window.
    tokens_per_call: int
