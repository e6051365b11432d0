"""A method's instructions, and the values that each reads and writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from etprof._base.flatbuffer import Table
from etprof._model import program_slots as slots
from etprof._model import xnnpack_graph
from etprof._model.storage import ModelFile, Weight, item, required
from etprof._model.tensors import TensorInfo
from etprof._model.values import Allocation, Value, read_allocation

#: The union InstructionArguments, in order.
CALLS = ("unknown", "kernel", "delegate", "move", "jump", "free")

_TRANSPOSED_ARGUMENT = 6


@dataclass(frozen=True)
class Instruction:
    call: str  #: one of CALLS
    name: str = ""  #: an operator, such as "aten::add.out", or a backend
    #: Its arguments and results, with lists unpacked.
    reads: tuple[Value, ...] = ()
    writes: tuple[Value, ...] = ()
    graph: xnnpack_graph.Graph | None = None
    weights: tuple[Weight, ...] = ()  #: those that a delegate holds itself
    scratch: tuple[tuple[Allocation, int], ...] = ()  #: planned for a delegate's call, with sizes
    destination: int | None = None  #: of a jump
    transposed: bool = False  #: of a convolution

    @property
    def is_view(self) -> bool:
        """Its result is its first input's memory, in another shape."""
        return self.name.startswith("executorch_prim::et_view")

    @property
    def inputs(self) -> tuple[TensorInfo, ...]:
        return tuple(value.tensor for value in self.reads if value.tensor)

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return tuple(value.tensor for value in self.writes if value.tensor)


def read_instructions(plan: Table, values: Sequence[Value], file: ModelFile) -> list[Instruction]:
    reader = _Reader(plan, values, file)
    # The exporter writes exactly one chain.
    chains = plan.tables(slots.ExecutionPlan.chains)[:1]
    return [reader.read(step) for c in chains for step in c.tables(slots.Chain.instructions)]


class _Reader:
    def __init__(self, plan: Table, values: Sequence[Value], file: ModelFile) -> None:
        self._values, self._file = values, file
        self._delegates = plan.tables(slots.ExecutionPlan.delegates)
        parts = slots.Operator.name, slots.Operator.overload
        self._operators = [
            ".".join(filter(None, map(operator.string, parts)))
            for operator in plan.tables(slots.ExecutionPlan.operators)
        ]
        # Values are numbered as the exporter meets them: weights, state and inputs come first.
        self._newest = max(plan.scalars(slots.ExecutionPlan.inputs, "i"), default=-1)

    def read(self, instruction: Table) -> Instruction:
        variant = instruction.scalar(slots.Instruction.instr_args_type, "B")
        call = CALLS[variant] if variant < len(CALLS) else "unknown"
        if call in ("unknown", "free"):
            return Instruction(call)
        fields = required(instruction, slots.Instruction.instr_args)
        if call == "jump":
            destination = fields.scalar(slots.JumpFalseCall.destination_instruction, "i")
            return Instruction(call, destination=destination)
        if call == "move":
            source = self._unpack([fields.scalar(slots.MoveCall.move_from, "i")])
            target = self._unpack([fields.scalar(slots.MoveCall.move_to, "i")])
            return Instruction(call, reads=source, writes=target)
        return self._kernel(fields) if call == "kernel" else self._delegate(fields)

    def _kernel(self, fields: Table) -> Instruction:
        name = item(self._operators, fields.scalar(slots.KernelCall.op_index, "i"))
        arguments = fields.scalars(slots.KernelCall.args, "i")
        # The last argument is the result, which repeats the `out` arguments before it.
        reads, writes = self._unpack(arguments[:-1]), self._unpack(arguments[-1:])
        repeated = [value.index for value in reads[-len(writes) :]]
        if len(reads) > len(writes) and repeated == [value.index for value in writes]:
            reads = reads[: -len(writes)]
        flags = arguments[_TRANSPOSED_ARGUMENT:][:1] if name == "aten::convolution.out" else ()
        transposed = any(flag.scalar for flag in self._unpack(flags))
        return Instruction("kernel", name, reads, writes, transposed=transposed)

    def _delegate(self, fields: Table) -> Instruction:
        delegate = item(self._delegates, fields.scalar(slots.DelegateCall.delegate_index, "i"))
        backend, blob = delegate.string(slots.BackendDelegate.id) or "", self._file.blob(delegate)
        seen = self._newest
        passed = self._unpack(fields.scalars(slots.DelegateCall.args, "i"))
        graph = None
        if backend == xnnpack_graph.BACKEND:
            dynamic = any(value.tensor and value.tensor.dynamic for value in passed)
            graph = xnnpack_graph.read_graph(self._file, blob.start, dynamic)
        # A call does not say where its results start, but they are values that nothing used yet.
        split = len(passed) - (len(graph.makers) if graph else 0)
        while not graph and split and passed[split - 1].index > seen:
            if passed[split - 1].weight:
                break
            split -= 1
        scratch = [
            (allocation, table.scalar(slots.DelegateScratch.size, "Q"))
            for table in fields.tables(slots.DelegateCall.scratch)
            if (allocation := read_allocation(table.table(slots.DelegateScratch.allocation)))
        ]
        weights = graph.weights if graph else (Weight(backend, blob.size, blob.start),)
        reads, writes = passed[:split], passed[split:]
        return Instruction("delegate", backend, reads, writes, graph, weights, tuple(scratch))

    def _unpack(self, indexes: Iterable[int]) -> tuple[Value, ...]:
        found: list[Value] = []
        for index in indexes:
            held = item(self._values, index).members or (index,)
            self._file.charge(4 * len(held))
            found += [item(self._values, member) for member in held if member != -1]
        self._newest = max([self._newest, *(value.index for value in found)])
        return tuple(found)
