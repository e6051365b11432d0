"""What the PyTorch worker finds out. Both sides of the link know these, so they need no PyTorch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Export:
    has_state: bool
    #: The positions of the inputs that a run writes to.
    written_inputs: tuple[int, ...]
    #: The name of an operator that draws random numbers, if there is one.
    random_operator: str | None


@dataclass(frozen=True)
class Layer:
    """One that could be quantised."""

    name: str
    kind: str
    weights: int
    #: In a run, as a mean over the samples.
    multiplications: float
    #: False inside a branch that no sample takes.
    has_run: bool


@dataclass(frozen=True)
class LayerError:
    """With this layer quantised and every other in float.

    Noise is the error's power over the signal's.
    """

    name: str
    kind: str
    stack_trace: str
    own_noise: float  #: at the layer's own output
    noise: float  #: at the model's worst output


@dataclass(frozen=True)
class Weights:
    """Counts of numbers, not of bytes."""

    total: int
    in_float: int
    #: The layer or tensor with the most weights in float, if there is any.
    largest_in_float: str | None

    @property
    def float_share(self) -> float:
        return self.in_float / self.total if self.total else 1.0


@dataclass(frozen=True)
class Filling:
    """How much of a tensor of state a sequence of runs wrote to, along its emptiest axis."""

    name: str
    filled: int
    size: int
