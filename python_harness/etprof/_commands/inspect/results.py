"""What an inspection holds. The fields' names are the keys of its JSON."""

from dataclasses import dataclass

from etprof._analysis.layers.results import Finding
from etprof._model.llm import Llm


@dataclass(frozen=True)
class Argument:
    """An input or an output."""

    kind: str  #: "tensor", "int", "bool", "double", "string", "none" or a list of these
    dtype: str | None
    shape: tuple[int, ...] | None  #: upper bounds, if `dynamic`
    dynamic: bool
    value: bool | int | float | str | None  #: of a scalar: what the export saw


@dataclass(frozen=True)
class Operator:
    """The calls of one of ExecuTorch's own kernels, or of a custom one, outside all delegates."""

    name: str
    calls: int
    result_bytes: int  #: over all its calls, at the bounds
    layers: tuple[str, ...]


@dataclass(frozen=True)
class Partition:
    instruction: int
    backend: str
    #: How many there are of each, from XNNPACK's graph or else the ETRecord. May be unknown.
    operators: dict[str, int]
    weight_bytes: int
    layer: str | None  #: the innermost that holds all of it


@dataclass(frozen=True)
class PlannedTensor:
    role: str  #: "input", "state", "intermediate", "output" or "scratch"
    name: str  #: a buffer's name, such as "input 0", or the operator or backend that makes it
    tensor: str | None  #: such as "float32[1,8]"; None for scratch space
    bytes: int
    arena: int
    offset: int
    #: The instructions during which it is alive, both included.
    first: int
    last: int
    layer: str | None
    source: str | None


@dataclass(frozen=True)
class Peak:
    """The first instruction during which the most planned memory is in use."""

    instruction: int
    operator: str
    bytes: int
    tensors: tuple[PlannedTensor, ...]  #: those alive then, largest first
    layers: dict[str, int]  #: their bytes by layer, with repeated blocks summed; largest first


@dataclass(frozen=True)
class MethodSummary:
    name: str
    constant: bool
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    instructions: int
    operators: tuple[Operator, ...]
    partitions: tuple[Partition, ...]
    weight_bytes: int
    state_bytes: int
    #: The part of `state_bytes` that is not in `planned_bytes`.
    unplanned_state_bytes: int
    planned_bytes: int
    arenas: tuple[int, ...]
    peak: Peak | None
    live_bytes: tuple[int, ...]  #: the planned memory in use during each instruction


@dataclass(frozen=True)
class WeightShare:
    user: str  #: a backend, "kernels", "initial state" or "named data"
    bytes: int
    external_bytes: int  #: the part of `bytes` that is in .ptd files


@dataclass(frozen=True)
class Inspection:
    model: str
    file_bytes: int
    fingerprint: str
    etrecord: str | None
    weight_bytes: int
    weights: tuple[WeightShare, ...]
    #: How many weights are in none of the .ptd files that were given.
    weights_not_given: int
    #: What the model calls and the runtime that etprof builds by default does not have.
    missing_operators: tuple[str, ...]
    missing_backends: tuple[str, ...]
    too_old: bool  #: its layout is one that the runtime no longer loads
    llm: Llm | None
    findings: tuple[Finding, ...]
    methods: tuple[MethodSummary, ...]
