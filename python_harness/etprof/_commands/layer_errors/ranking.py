"""Which layers of a quantised or half-precision model lose its accuracy."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from math import log10
from pathlib import Path

from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, OutputArrays, accuracy
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.accuracy.wording import decibels, why_no_verdict
from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._base.units import percent, plural
from etprof._devices.interface import JobError
from etprof._document import formats
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Note,
    Paragraph,
    Table,
    TableRow,
    Verdict,
)
from etprof._measure.sample_runner import SampleRunner
from etprof._measure.sequences import MADE_UP_NAME, SampleRuns
from etprof._model.record_graph import source_line
from etprof._pytorch.link import PyTorch, PyTorchError
from etprof._pytorch.reference import Reference

JSON_VERSION = 1

#: Each costs about half a run of the model for every layer.
_RANKED_SAMPLES = 4
#: Rounding amplifies the least difference, so the two never agree to the last bit.
_CLOSE_DB = 3.0
#: With its float weights put back, a quantised graph gives over 100 dB.
_ONE_MODEL_DB = 50.0

_COLUMNS = [
    *map(Column, ("Share", "At output", "At layer")),
    Column("Layer", text=True),
    Column("Source", text=True, minor=True),
]


@dataclass(frozen=True)
class Layer:
    """With this layer rounded, and every other in float32."""

    name: str
    kind: str
    source: str | None
    code: str
    share: float  #: of all the layers' errors at the model's output
    sqnr_db: float  #: at the model's output
    own_sqnr_db: float  #: at the layer's


@dataclass(frozen=True)
class Ranking:
    layers: tuple[Layer, ...]  #: the most harmful first
    ranked_on: tuple[str, ...]
    samples: int
    device: str
    #: Against the float model, on the worst sample. The runtime's are None if it could not run.
    simulated_sqnr_db: float
    runtime_sqnr_db: float | None
    runtime_against_simulated_db: float | None
    #: Why the second export could not be lowered or run.
    runtime_failure: str | None
    #: Against the float model, with no layer rounded.
    unquantised_sqnr_db: float

    @property
    def runtime_agrees(self) -> bool | None:
        if self.runtime_sqnr_db is None:
            return None
        return abs(self.simulated_sqnr_db - self.runtime_sqnr_db) <= _CLOSE_DB


def rank_layers(
    pytorch: PyTorch, runner: SampleRunner, export: Path, rounded: Path, model: Path | None
) -> Ranking:
    """`model` is the export `rounded` as a .pte. Without it, that is lowered here."""
    try:
        with progress("Simulating each layer in PyTorch"):
            reference = Reference(pytorch, export, runner.samples, runner.scratch)
            sequences = reference.sequences
            runs = pytorch.simulate(rounded, (), [each.files for each in sequences])
            simulated = reference.judge(reference.by_sample(sequences, runs), Thresholds())
            ranked_on = reference.worst_sequences(simulated, sequences, _RANKED_SAMPLES)
            errors, likeness_db = pytorch.layer_errors(
                export, rounded, [e.files for e in ranked_on]
            )
    except PyTorchError as error:
        raise EtprofError(
            f"{rounded}: PyTorch fails on it: {error}. Give two exports of one model."
        ) from None
    if not errors:
        raise EtprofError(
            f"{rounded}: has no quantised or half-precision layer. Give the float export first, "
            "then one that was saved after convert_pt2e or half(), or the ETRecord of such a model."
        )
    if simulated.verdict is None:
        raise EtprofError(f"{export}: no layer can be ranked: {why_no_verdict(simulated)}.")
    runtime_db = against_simulated_db = failure = None
    try:
        actual = _on_the_runtime(pytorch, runner, rounded, model, sequences)
    except (PyTorchError, JobError) as error:
        failure = " ".join(str(error).split())
    else:
        runtime_db = reference.judge(reference.by_sample(sequences, actual), Thresholds()).sqnr_db
        names = (each.name for each in sequences for _ in each.files)
        against_simulated_db = accuracy(zip(names, runs, actual, strict=True)).sqnr_db
    total = sum(error.noise for error in errors) or 1.0
    paths = {sample.name: str(sample) for sample in runner.samples}
    return Ranking(
        tuple(
            Layer(
                error.name,
                error.kind,
                *source_line(error.stack_trace),
                error.noise / total,
                _in_decibels(error.noise),
                _in_decibels(error.own_noise),
            )
            for error in errors
        ),
        tuple(paths.get(each.name, each.name) for each in ranked_on),
        len(runner.samples),
        runner.device.name,
        simulated.sqnr_db,
        runtime_db,
        against_simulated_db,
        failure,
        likeness_db,
    )


def _on_the_runtime(
    pytorch: PyTorch,
    runner: SampleRunner,
    export: Path,
    model: Path | None,
    sequences: Sequence[SampleRuns],
) -> list[OutputArrays]:
    with ExitStack() as stack:
        if model is None:
            model = runner.scratch / "rounded.pte"
            with progress(f"Lowering {export.name}"):
                pytorch.lower(export, (), model)
            stack.callback(runner.discard, model)
        with progress(f"Running it on {runner.device.name}"):
            return runner.outputs(runner.load(model), sequences)


def _in_decibels(noise: float) -> float:
    return min(MAX_SQNR_DB, round(-10 * log10(noise), 6)) if noise else MAX_SQNR_DB


def render(ranking: Ranking, form: str, top: int) -> bytes:
    if form == "json":
        content = {"version": JSON_VERSION, "simulated": True, **asdict(ranking)}
        content |= {"runtime_agrees": ranking.runtime_agrees, "notes": list(_notes(ranking))}
        return formats.json_bytes(content)
    worst, shown = ranking.layers[0], ranking.layers[: top or None]
    rest = ranking.layers[len(shown) :]
    rows = [*map(_row, shown)]
    if rest:
        rest_share = percent(sum(layer.share for layer in rest))
        rows.append(TableRow([rest_share, "", "", f"({len(rest)} more)", ""]))
    details = [f"Against the float model: {decibels(ranking.simulated_sqnr_db)} simulated"]
    if ranking.runtime_sqnr_db is not None and ranking.runtime_against_simulated_db is not None:
        details[0] += (
            f", and {decibels(ranking.runtime_sqnr_db)} from the runtime on {ranking.device}"
        )
        details.append(
            f"The runtime against the simulation: {decibels(ranking.runtime_against_simulated_db)}"
        )
    samples = plural(len(ranking.ranked_on), "sample")
    if ranking.ranked_on == (MADE_UP_NAME,):
        samples = MADE_UP_NAME
    elif len(ranking.ranked_on) < ranking.samples:
        samples = f"the worst {len(ranking.ranked_on)} of {ranking.samples} samples"
    blocks: list[Block] = [
        Verdict(f"{worst.name} adds the most error: {percent(worst.share)} of it.", "", details),
        Table(_COLUMNS, rows),
        Paragraph(
            f"Each row is simulated in PyTorch on {samples}, with that layer rounded and every "
            "other in float32.",
            "muted",
        ),
        *map(Note, _notes(ranking)),
    ]
    return formats.render(Document("Error by layer", blocks), form)


def _row(layer: Layer) -> TableRow:
    return TableRow(
        [
            Cell(percent(layer.share), layer.share, bar=layer.share),
            *(Cell(decibels(value), value) for value in (layer.sqnr_db, layer.own_sqnr_db)),
            layer.name,
            layer.source or "",
        ]
    )


def _notes(ranking: Ranking) -> Iterator[str]:
    if ranking.runtime_failure:
        yield f"The simulation could not be checked against the runtime: {ranking.runtime_failure}"
    elif not ranking.runtime_agrees:
        yield (
            "The runtime's error is not the simulation's, so this ranking may not explain it. "
            "Check that the .pte was made from this export."
        )
    if ranking.unquantised_sqnr_db < _ONE_MODEL_DB:
        yield (
            "With the float weights put back, the two exports still differ "
            f"({decibels(ranking.unquantised_sqnr_db)}). They are not quite one model, and no "
            "row accounts for that."
        )
