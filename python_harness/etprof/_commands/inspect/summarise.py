"""From a model's files to an Inspection."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from etprof._analysis.export_files import export_files
from etprof._analysis.findings.memory import findings_of_file
from etprof._analysis.layers.placement import (
    Place,
    kernel_kinds,
    place_kernels,
    place_of,
    place_result,
)
from etprof._analysis.layers.results import ROOT
from etprof._analysis.layers.rollups import block_patterns
from etprof._commands.inspect import runtime
from etprof._commands.inspect.results import (
    Argument,
    Inspection,
    MethodSummary,
    Operator,
    Partition,
    Peak,
    PlannedTensor,
    WeightShare,
)
from etprof._model.arenas import Lifetime, lifetimes_of, live_bytes, state_of
from etprof._model.llm import LLM_KERNELS, find_llm
from etprof._model.program import CompiledMethod, read_program
from etprof._model.record import ExportedMethod
from etprof._model.storage import Weight, read_data_index
from etprof._model.values import Value
from etprof._model.weights import weights_of


def inspect_model(
    model: Path, data: Sequence[Path] = (), etrecord: Path | None = None
) -> Inspection:
    """Raises EtprofError if a file is bad, or if the named record is another export's."""
    program = read_program(model)
    record = export_files(program, etrecord).record
    given = {key for path in data for key in read_data_index(path)}
    weights = weights_of(program)
    steps = [step for method in program.methods.values() for step in method.instructions]
    called = {call: {s.name for s in steps if s.call == call} for call in ("kernel", "delegate")}
    return Inspection(
        model=_text(model),
        file_bytes=program.size,
        fingerprint=program.fingerprint,
        etrecord=_text(record.path) if record else None,
        weight_bytes=sum(weight.size for weight in weights),
        weights=_by_user(weights),
        weights_not_given=sum(isinstance(w.place, str) and w.place not in given for w in weights),
        missing_operators=tuple(sorted(called["kernel"] - runtime.operators() - LLM_KERNELS)),
        missing_backends=tuple(sorted(called["delegate"] - runtime.BACKENDS)),
        too_old=program.too_old,
        llm=find_llm(program),
        findings=tuple(findings_of_file(program, data)),
        methods=tuple(
            _Summariser(method, record.methods.get(name) if record else None).summary()
            for name, method in program.methods.items()
        ),
    )


def _text(path: Path) -> str:
    """A name can hold bytes that are not text, and no output could encode those."""
    return path.name.encode(errors="replace").decode()


def _by_user(weights: Sequence[Weight]) -> tuple[WeightShare, ...]:
    sizes: Counter[str] = Counter()
    external: Counter[str] = Counter()
    for weight in weights:
        sizes[weight.user] += weight.size
        external[weight.user] += weight.size if isinstance(weight.place, str) else 0
    return tuple(WeightShare(user, size, external[user]) for user, size in sizes.most_common())


def _argument(value: Value) -> Argument:
    if tensor := value.tensor:
        return Argument(value.kind, tensor.dtype, tensor.shape, tensor.dynamic, None)
    return Argument(value.kind, None, None, False, value.scalar)


class _Summariser:
    def __init__(self, method: CompiledMethod, export: ExportedMethod | None) -> None:
        self._method, self._export = method, export
        self._places = place_kernels(export, kernel_kinds(method), method) if export else {}
        self._state = state_of(method)
        names = export.state if export and len(export.state) == len(self._state) else ()
        self._state_names = {v.index: name for v, name in zip(self._state, names, strict=False)}

    def summary(self) -> MethodSummary:
        method = self._method
        lifetimes = lifetimes_of(method)
        live = live_bytes(lifetimes, method) if lifetimes else []
        state = [(value.tensor.nbytes, value.allocation) for value in self._state if value.tensor]
        return MethodSummary(
            name=method.name,
            constant=method.is_constant,
            inputs=tuple(map(_argument, method.inputs)),
            outputs=tuple(map(_argument, method.outputs)),
            instructions=len(method.instructions),
            operators=self._operators(),
            partitions=tuple(
                self._partition(index)
                for index, step in enumerate(method.instructions)
                if step.call == "delegate"
            ),
            weight_bytes=sum(weight.size for weight in method.weights),
            state_bytes=sum(size for size, _ in state),
            unplanned_state_bytes=sum(size for size, allocation in state if not allocation),
            planned_bytes=method.planned_bytes,
            arenas=method.arenas,
            peak=self._peak(lifetimes, live) if lifetimes else None,
            live_bytes=tuple(live),
        )

    def _operators(self) -> tuple[Operator, ...]:
        steps = self._method.instructions
        calls = defaultdict(list)
        for index, step in enumerate(steps):
            if step.call == "kernel":
                calls[step.name].append(index)
        found = []
        for name, indexes in calls.items():
            results = (t for i in indexes if not steps[i].is_view for t in steps[i].outputs)
            layers = (self._places.get(index, Place()).layer for index in indexes)
            named = dict.fromkeys(layer or ROOT for layer in layers if layer is not None)
            size = sum(tensor.nbytes for tensor in results)
            found.append(Operator(name, len(indexes), size, tuple(named)))
        return tuple(sorted(found, key=lambda each: (-each.result_bytes, -each.calls)))

    def _partition(self, index: int) -> Partition:
        step, export = self._method.instructions[index], self._export
        members = export.nodes_of(export.handles.get(index, ())) if export else []
        names = [n.name for n in step.graph.nodes] if step.graph else [n.operator for n in members]
        size = sum({weight.place: weight.size for weight in step.weights}.values())
        operators = dict(Counter(names).most_common())
        return Partition(index, step.name, operators, size, place_of(members).layer)

    def _peak(self, lifetimes: Sequence[Lifetime], live: Sequence[int]) -> Peak:
        at = live.index(max(live))
        alive = [
            self._describe(lifetime)
            for lifetime in lifetimes
            if lifetime.first <= at <= lifetime.last
        ]
        alive.sort(key=lambda tensor: (-tensor.bytes, tensor.first, tensor.name))
        layers: Counter[str] = Counter()
        patterns = block_patterns(tensor.layer for tensor in alive if tensor.layer)
        for tensor in alive:
            if self._export and tensor.layer is not None:
                layers[patterns.get(tensor.layer, tensor.layer or ROOT)] += tensor.bytes
        step = self._method.instructions[at : at + 1]
        operator = (step[0].name or step[0].call) if step else ""
        return Peak(at, operator, live[at], tuple(alive), dict(layers.most_common()))

    def _describe(self, lifetime: Lifetime) -> PlannedTensor:
        name, place = self._origin(lifetime)
        tensor = str(lifetime.value.tensor) if lifetime.value else None
        return PlannedTensor(
            lifetime.role, name, tensor, lifetime.size, *lifetime.allocation,
            lifetime.first, lifetime.last, place.layer, place.source,
        )  # fmt: skip

    def _origin(self, lifetime: Lifetime) -> tuple[str, Place]:
        method, value = self._method, lifetime.value
        if value and lifetime.role == "input":
            return f"input {method.inputs.index(value)}", Place()
        if value and lifetime.role == "state":
            name = value.name or self._state_names.get(value.index)
            return name or "buffer", Place(name.rpartition(".")[0] if name else None)
        step = method.instructions[lifetime.first]
        if step.call != "delegate":
            return step.name or step.call, self._places.get(lifetime.first, Place())
        makers = dict(zip(step.writes, step.graph.makers, strict=False)) if step.graph else {}
        maker = makers.get(value) if value else None
        handle = maker.handle if maker else None
        place = place_result(self._export, lifetime.first, handle) if self._export else Place()
        return maker.name if maker else step.name, place
