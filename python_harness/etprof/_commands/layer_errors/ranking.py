"""Which layers of a quantised model lose its accuracy."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from math import log10
from pathlib import Path

from etprof._analysis.accuracy.agreement import MAX_SQNR_DB
from etprof._analysis.accuracy.thresholds import decibels
from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._base.units import percent, plural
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
from etprof._model.record_graph import source_line
from etprof._pytorch.link import PyTorch, PyTorchError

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
    """With this layer quantised, and every other in float."""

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
    #: Against the float model, on the worst sample.
    simulated_sqnr_db: float
    runtime_sqnr_db: float
    runtime_against_simulated_db: float
    #: Against the float model, with no layer quantised.
    unquantised_sqnr_db: float

    @property
    def runtime_agrees(self) -> bool:
        return abs(self.simulated_sqnr_db - self.runtime_sqnr_db) <= _CLOSE_DB


def rank_layers(
    pytorch: PyTorch, runner: SampleRunner, export: Path, quantised: Path, model: Path | None
) -> Ranking:
    """`model` is `quantised` as a .pte. Without it, that is lowered here."""
    try:
        with progress("Simulating each layer in PyTorch"):
            expected = pytorch.eager(export, runner.samples, runner.scratch)
            found, simulated = pytorch.layer_errors(
                export, quantised, runner.samples, _RANKED_SAMPLES, runner.scratch
            )
        if not found["layers"]:
            raise EtprofError(
                f"{quantised}: has no quantised layer. Give the float export first, then one "
                "that was saved after convert_pt2e, or the ETRecord of a quantised model."
            )
        if model is None:
            model = runner.scratch / "quantised.pte"
            with progress(f"Lowering {quantised.name}"):
                pytorch.lower(quantised, (), model)
    except PyTorchError as error:
        raise EtprofError(
            f"{quantised}: PyTorch fails on it: {error}. Give two exports of one model."
        ) from None
    with progress(f"Running it on {runner.device.name}"):
        actual = runner.outputs(runner.load(model))
    total = sum(layer["noise"] for layer in found["layers"]) or 1.0
    return Ranking(
        tuple(
            Layer(
                layer["name"],
                layer["kind"],
                *source_line(layer["stack_trace"]),
                layer["noise"] / total,
                _in_decibels(layer["noise"]),
                _in_decibels(layer["own_noise"]),
            )
            for layer in found["layers"]
        ),
        tuple(str(runner.samples[index]) for index in found["ranked_on"]),
        len(runner.samples),
        runner.device.name,
        runner.agreement(expected, simulated).sqnr_db,
        runner.agreement(expected, actual).sqnr_db,
        runner.agreement(simulated, actual).sqnr_db,
        found["likeness_db"],
    )


def _in_decibels(noise: float) -> float:
    return min(MAX_SQNR_DB, round(-10 * log10(noise), 6))


def render(ranking: Ranking, form: str, top: int) -> bytes:
    if form == "json":
        content = {"version": JSON_VERSION, "simulated": True, **asdict(ranking)}
        content |= {"runtime_agrees": ranking.runtime_agrees, "notes": list(_notes(ranking))}
        return f"{json.dumps(content, indent=2)}\n".encode()
    worst, shown = ranking.layers[0], ranking.layers[: top or None]
    rest = ranking.layers[len(shown) :]
    rows = [*map(_row, shown)]
    if rest:
        rest_share = percent(sum(layer.share for layer in rest))
        rows.append(TableRow([rest_share, "", "", f"({len(rest)} more)", ""]))
    details = [
        f"Against the float model: {decibels(ranking.simulated_sqnr_db)} simulated, and "
        f"{decibels(ranking.runtime_sqnr_db)} from the runtime on {ranking.device}",
        f"The runtime against the simulation: {decibels(ranking.runtime_against_simulated_db)}",
    ]
    samples = plural(len(ranking.ranked_on), "sample")
    if len(ranking.ranked_on) < ranking.samples:
        samples = f"the worst {len(ranking.ranked_on)} of {ranking.samples} samples"
    blocks: list[Block] = [
        Verdict(f"{worst.name} adds the most error: {percent(worst.share)} of it.", "", details),
        Table(_COLUMNS, rows),
        Paragraph(
            f"Each row is simulated in PyTorch on {samples}, with that layer quantised and every "
            "other in float.",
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
    if not ranking.runtime_agrees:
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
