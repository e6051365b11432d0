"""An inspection as blocks, and as JSON."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from etprof._analysis.layers.results import ROOT
from etprof._base.units import percent, plural, size
from etprof._commands.inspect.results import (
    Argument,
    Inspection,
    MethodSummary,
    Peak,
    PlannedTensor,
)
from etprof._document import formats
from etprof._document.blocks import (
    Advice,
    Block,
    Cell,
    Chart,
    Column,
    Document,
    Figure,
    Figures,
    Findings,
    Heading,
    Note,
    Panel,
    Paragraph,
    Series,
    Table,
    TableRow,
    Verdict,
)
from etprof._document.report.ranking import source_text
from etprof._document.terminal import clip
from etprof._model.llm import Llm
from etprof._model.tensors import TensorInfo

JSON_VERSION = 1

_LIFETIME_WIDTH = 20
_FEW = 4


def as_json(inspection: Inspection) -> bytes:
    def finite(fields: list[tuple[str, object]]) -> dict[str, object]:
        """JSON has no infinity, which a model may hold as a scalar."""
        return {
            key: str(value) if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in fields
            if key != "rows"
        }

    document = {"version": JSON_VERSION, **asdict(inspection, dict_factory=finite)}
    return formats.json_bytes(document)


def compose(inspection: Inspection, top: int, on_page: bool = False) -> Document:
    """Each list shows its `top` largest entries and counts the rest; 0 shows all."""
    blocks: list[Block] = [] if on_page else [Heading(inspection.model)]
    methods = [method for method in inspection.methods if not method.constant]
    methods.sort(key=lambda method: -method.planned_bytes)
    blocks += [_answer(inspection, methods), _figures(inspection)]
    blocks += [Paragraph(_language_model(inspection.llm))] if inspection.llm else []
    advice = [
        Advice(size(finding.at_stake_bytes), finding.sentence, finding.evidence, finding.change)
        for finding in inspection.findings
    ]
    remarks: list[Block] = [
        *map(Note, _notes(inspection)),
        Panel("Findings, with the most that each can save", [Findings(advice)]),
    ]
    # The first method's peak is the picture for the answer, so the remarks follow it.
    for method in methods:
        blocks.append(Heading(f"Method {clip(method.name)}"))
        blocks += [_peak(method, method.peak, top)] if method.peak else []
        blocks += [*remarks, *_method(method, top)]
        remarks = []
    blocks += [*remarks, Panel("Constant methods", [_constants(inspection.methods)])]
    return Document(inspection.model, blocks)


def _answer(inspection: Inspection, methods: Sequence[MethodSummary]) -> Verdict:
    """`methods` starts with the one that plans the most memory."""
    weights = f"{size(inspection.weight_bytes)} of weights"
    if not methods:
        return Verdict(f"The model has {weights}, and no method that computes anything.")
    method = methods[0]
    unplanned = method.unplanned_state_bytes
    state = f", and {size(unplanned)} of state" if unplanned else ""
    planned = f"{size(method.planned_bytes)} of planned memory{state}"
    details = []
    if (peak := method.peak) and peak.tensors:
        largest = peak.tensors[0]
        where = f" in `{clip(largest.layer)}`" if largest.layer and largest.role != "state" else ""
        details.append(
            f"At its peak {size(peak.bytes)} is in use. The largest tensor then, of "
            f"{size(largest.bytes)}, belongs to `{clip(largest.name)}`{where}."
        )
    return Verdict(f"`{clip(method.name)}` needs {planned}, beside {weights}.", details=details)


def _figures(inspection: Inspection) -> Figures:
    shares = [
        f"{size(share.bytes)} for {share.user}"
        + (f" ({size(share.external_bytes)} in .ptd files)" if share.external_bytes else "")
        for share in inspection.weights
    ]
    return Figures(
        [
            Figure("File", size(inspection.file_bytes), f"fingerprint {inspection.fingerprint}"),
            Figure("Weights", size(inspection.weight_bytes), ", ".join(shares)),
        ]
    )


def _language_model(llm: Llm) -> str:
    facts = [
        "a KV cache" if llm.cached else "no KV cache",
        f"a context of {plural(llm.context, 'token')}" if llm.context else "",
        f"{'up to ' if llm.dynamic else ''}{plural(llm.tokens_per_call, 'token')} a call",
        f"a vocabulary of {llm.vocabulary:,}",
    ]
    return f"A language model: {', '.join(filter(None, facts))}."


def _notes(inspection: Inspection) -> Iterator[str]:
    if inspection.too_old:
        yield "The model is too old for etprof's runtime to load. Export it again."
    if kernels := inspection.missing_operators:
        yield f"etprof's default runtime lacks {_listed(kernels)}. Load the kernels with --library."
    if backends := inspection.missing_backends:
        yield (
            f"etprof's default runtime has only XNNPACK whole, and the model needs "
            f"{_listed(backends)}. Give that backend's libraries with --library, or build against "
            "an ExecuTorch that has it."
        )
    if inspection.weights_not_given:
        missing = plural(inspection.weights_not_given, "weight")
        yield f"The model needs {missing} from .ptd files. Give those with --data to check them."
    if not inspection.etrecord and any(method.instructions for method in inspection.methods):
        yield "Add --etrecord to name the layers."


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _FEW:,} more" if len(names) > _FEW else ""
    return ", ".join(map(clip, names[:_FEW])) + more


def _argument(argument: Argument) -> str:
    if argument.dtype is not None and argument.shape is not None:
        return str(TensorInfo(argument.dtype, argument.shape, argument.dynamic))
    return argument.kind if argument.value is None else repr(argument.value)


def _constants(methods: Sequence[MethodSummary]) -> Table:
    rows = [
        TableRow([method.name, _listed([*map(_argument, method.outputs)])])
        for method in methods
        if method.constant
    ]
    return Table([Column("Method", text=True), Column("Returns", text=True)], rows)


def _method(method: MethodSummary, top: int) -> Iterator[Block]:
    if peak := method.peak:
        rows = [TableRow([_bytes(count, peak.bytes), name]) for name, count in peak.layers.items()]
        columns = [Column("Size"), Column("Layer", text=True)]
        yield Panel("The peak by layer", [Table(columns, rows, shown=top)])
    arenas = f"in {len(method.arenas)} arenas" if len(method.arenas) > 1 else ""
    unplanned = method.unplanned_state_bytes
    state = (
        f"{size(unplanned)} beside the planned memory" if unplanned else "within the planned memory"
    )
    kernels = sum(operator.calls for operator in method.operators)
    calls = f"{plural(len(method.partitions), 'partition')}, {plural(kernels, 'operator')} outside"
    figures = [
        Figure("Planned memory", size(method.planned_bytes), arenas),
        *([Figure("State", size(method.state_bytes), state)] if method.state_bytes else []),
        Figure("Instructions", f"{method.instructions:,}", calls),
    ]
    yield Figures(figures)
    for title, arguments in ("Inputs", method.inputs), ("Outputs", method.outputs):
        texts = [*map(_argument, arguments)]
        more = f" and {len(texts) - top:,} more" if top and len(texts) > top else ""
        yield Paragraph(f"{title}: {' '.join(texts[: top or None]) or 'none'}{more}")
    yield Panel("Inside delegates", [_delegated(method, top)])
    yield Panel("Partitions, by their weights", [_partitions(method, top)])
    yield Panel("Outside delegates, by the size of their results", [_operators(method, top)])


def _bytes(count: int, whole: int = 0) -> Cell:
    return Cell(size(count) if count else "", count, bar=count / whole if whole else None)


def _count(count: int) -> Cell:
    return Cell(f"{count:,}", count)


def _delegated(method: MethodSummary, top: int) -> Table:
    counts: Counter[tuple[str, str]] = Counter()
    for partition in method.partitions:
        counts.update({(name, partition.backend): n for name, n in partition.operators.items()})
    rows = [TableRow([_count(count), *key]) for key, count in counts.most_common()]
    columns = [Column("Count"), Column("Operator", text=True), Column("Backend", text=True)]
    return Table(columns, rows, shown=top)


def _partitions(method: MethodSummary, top: int) -> Table:
    rows = []
    for each in sorted(method.partitions, key=lambda partition: -partition.weight_bytes):
        count = sum(each.operators.values())
        cells = [
            _bytes(each.weight_bytes),
            _count(each.instruction),
            _count(count) if count else "",
        ]
        layer = "" if each.layer is None else each.layer or ROOT
        rows.append(TableRow([*cells, each.backend, layer]))
    numbers = [Column("Weights"), Column("Instr", minor=True), Column("Operators")]
    texts = [Column("Backend", text=True, minor=True), Column("Layer", text=True)]
    return Table([*numbers, *texts], rows, shown=top)


def _operators(method: MethodSummary, top: int) -> Table:
    rows = []
    for each in method.operators:
        more = f" and {len(each.layers) - 1:,} more" if len(each.layers) > 1 else ""
        layers = "".join(each.layers[:1]) + more
        rows.append(TableRow([_bytes(each.result_bytes), _count(each.calls), each.name, layers]))
    texts = [Column("Operator", text=True), Column("Layers", text=True, minor=True)]
    return Table([Column("Results"), Column("Calls"), *texts], rows, shown=top)


def _peak(method: MethodSummary, peak: Peak, top: int) -> Panel:
    end = len(method.live_bytes) - 1
    series = [
        Series("In use", [*range(end + 1)], method.live_bytes),
        Series("Planned", [0, end], [method.planned_bytes] * 2, "muted", "guide"),
    ]
    where = f" at instruction {peak.instruction:,} ({clip(peak.operator)})" if peak.operator else ""
    share = percent(peak.bytes / (method.planned_bytes or 1))
    return Panel(
        "The peak of the planned memory",
        [
            Paragraph(f"{size(peak.bytes)} is in use{where}: {share} of the plan."),
            *([Chart("Instruction", "bytes", series)] if end else []),
            _lifetimes(peak, end + 1, top),
        ],
        hint="Each bar runs from the method's first instruction to its last",
    )


def _lifetimes(peak: Peak, instructions: int, top: int) -> Table:
    columns = [
        Column("Size"),
        Column("Tensor", text=True),
        Column("Alive", text=True),
        Column("Instructions", minor=True),
    ]
    rows = [(tensor, _lifetime(tensor, peak, instructions)) for tensor in peak.tensors]
    state = [(tensor, row) for tensor, row in rows if tensor.role == "state"]
    # A cache of many buffers, which all live alike, would fill the rows that are shown.
    if 0 < top < len(rows) and len(state) > 1:
        total = sum(tensor.bytes for tensor, _ in state)
        whole = replace(state[0][0], name=plural(len(state), "buffer"), tensor=None, bytes=total)
        buffers = Table(columns, [row for _, row in state])
        summed = replace(_lifetime(whole, peak, instructions), opens=[buffers])
        rows = [(whole, summed), *(each for each in rows if each[0].role != "state")]
        rows.sort(key=lambda each: -each[0].bytes)
    return Table(columns, [row for _, row in rows], shown=top)


def _lifetime(tensor: PlannedTensor, peak: Peak, instructions: int) -> TableRow:
    start = tensor.first * _LIFETIME_WIDTH // instructions
    stop = math.ceil((tensor.last + 1) * _LIFETIME_WIDTH / instructions)
    bar = "░" * start + "█" * (stop - start) + "░" * (_LIFETIME_WIDTH - stop)
    ends = tensor.first / instructions, (tensor.last + 1) / instructions
    drawn = Cell(bar, tensor.last - tensor.first, span=ends)
    span = Cell(f"{tensor.first:,} to {tensor.last:,}", tensor.first)
    role = "" if tensor.role in ("input", "intermediate") else f" ({tensor.role})"
    layer = tensor.layer if tensor.role != "state" else None
    below = "  ".join(filter(None, (tensor.tensor, layer, source_text(tensor.source))))
    cells = [_bytes(tensor.bytes, peak.bytes), Cell(tensor.name + role), drawn, span]
    return TableRow(cells, [below] if below else [])
