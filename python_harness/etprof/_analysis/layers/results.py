"""What an explanation holds. Totals are over all runs, like the rows of a report."""

from dataclasses import dataclass

from etprof._model.tensors import TensorInfo

#: How roll-ups name the outermost module, whose own name is empty.
ROOT = "(root)"
#: How roll-ups name the time that has no layer or source line.
UNPLACED = "(unplaced)"


@dataclass(frozen=True)
class Origin:
    """Where one row comes from. A field is None or empty where the files do not say."""

    #: The same for one operation on any backend, such as "convolution", "matmul" or "add".
    #: Events that only wrap others are "framework", or "delegate" for a delegate's call.
    kind: str
    operator: str | None = None
    backend: str | None = None  #: None for ExecuTorch's own kernels
    inputs: tuple[TensorInfo, ...] = ()
    outputs: tuple[TensorInfo, ...] = ()
    layer: str | None = None  #: as `named_modules()` gives it, so "" is the outermost module
    source: str | None = None  #: such as "model.py:40"
    #: No id says so: the row was paired with a node by order, or goes with its neighbours.
    inferred: bool = False
    gflops: float | None = None  #: GFLOP/s at the median, for convolutions and matrix multiplies


@dataclass(frozen=True)
class LayerTime:
    """The time of one module."""

    name: str  #: a dotted path, ROOT or UNPLACED
    module: str | None  #: its class, such as "Conv2d"
    self_ns: int  #: of its own operators
    total_ns: int  #: with the layers inside it
    inferred_ns: int  #: the part of `self_ns` that was placed by inference
    source: str | None  #: the line of its slowest operator
    depth: int  #: 0 for ROOT and UNPLACED
    #: `self_ns` and `total_ns` in one usual run.
    usual_ns: int
    usual_total_ns: int


@dataclass(frozen=True)
class SourceTime:
    """The time of the operators that one line of source made."""

    source: str  #: such as "model.py:40", or UNPLACED
    code: str
    self_ns: int
    usual_ns: int  #: in one usual run


@dataclass(frozen=True)
class Finding:
    """One thing worth changing."""

    rule: str  #: a stable name, such as "no-delegate"
    sentence: str
    evidence: str
    at_stake_ms: float  #: per run: the time spent on the fault, not a promised gain
    change: str
    rows: tuple[int, ...] = ()  #: the `Row.index` of each step that it is about
    at_stake_bytes: int = 0  #: for a finding about memory


@dataclass(frozen=True)
class Explanation:
    """Without an ETRecord the roll-ups are empty and the shares are None."""

    origins: tuple[Origin, ...]  #: one for each row, in the rows' order
    usual_ns: tuple[int, ...]  #: each row's part of a usual run
    findings: tuple[Finding, ...] = ()  #: in the order to read them
    #: A tree, flattened: each layer is followed by those inside it, slowest first, and UNPLACED is
    #: last. `self_ns` adds up to the total of the runs.
    layers: tuple[LayerTime, ...] = ()
    sources: tuple[SourceTime, ...] = ()  #: slowest first and UNPLACED last; adds up likewise
    placed_share: float | None = None  #: of the total, 0 to 1: has a layer below the root
    inferred_share: float | None = None  #: of the total: has such a layer by inference
    notes: tuple[str, ...] = ()  #: what could not be explained, and why
    planned_bytes: int | None = None  #: what a load of the method allocates; None without the model

    @property
    def slowest_layers(self) -> list[LayerTime]:
        """Layers that have time of their own, slowest first, then UNPLACED."""
        timed = [layer for layer in self.layers if layer.self_ns or layer.name == UNPLACED]
        return sorted(timed, key=lambda layer: (layer.name == UNPLACED, -layer.usual_ns))
