"""The process that holds PyTorch for a command, so that it is imported once.

It answers each line of JSON on standard input with one on standard output. A request says all that
it needs, so a new process can take over from one that crashed.
"""

import gc
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from torch.export import ExportedProgram

from etprof import rewrites
from etprof._analysis.accuracy.agreement import OutputArrays, accuracy
from etprof._base.errors import EtprofError
from etprof._pytorch import survey
from etprof._pytorch.exports import open_export, summary
from etprof._pytorch.facts import Export, Filling, Layer, LayerError, Weights
from etprof._pytorch.recipe import Recipe, recipe_from_json
from etprof._pytorch.rewriting.branches import flat_graph
from etprof._pytorch.rewriting.graphs import (
    Sample,
    functional,
    is_quantisation,
    judged_outputs,
    run,
)
from etprof._pytorch.simulation.half import HalfSimulation
from etprof._pytorch.simulation.quantised import QuantisedSimulation, as_xnnpack_runs_it
from etprof._pytorch.simulation.ranking import Simulation, as_arrays, outputs

#: A file's path and time of change, so that nothing cached outlives the file's content.
_File = tuple[str, int]


def serve() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print
    # Tracing makes millions of short-lived objects, and each full collection would walk PyTorch's.
    gc.freeze()
    gc.set_threshold(100_000)

    def send(reply: dict[str, object]) -> None:
        print(json.dumps(reply, default=asdict), file=replies, flush=True)

    def language(**request: Any) -> Any:
        steps = import_module("etprof._pytorch.language.steps")  # it needs more packages
        return steps.run(lambda share: send({"progress": share}), **request)

    actions = {**_ACTIONS, "language": language}
    for line in sys.stdin:
        request = json.loads(line)
        try:
            send({"result": actions[request.pop("action")](**request)})
        except EtprofError as error:
            send({"refusal": str(error)})
        except Exception as error:  # PyTorch and ExecuTorch raise anything
            traceback.print_exc()
            send({"failure": summary(error)})


def _file(path: str) -> _File:
    return path, Path(path).stat().st_mtime_ns


@lru_cache(maxsize=2)
def _open(export: _File) -> ExportedProgram:
    return open_export(export[0])


@lru_cache(maxsize=2)
def _original(export: _File) -> ExportedProgram:
    program = _open(export)
    try:
        return functional(program)
    except Exception as error:
        derived = [str(size) for size in program.range_constraints if not size.is_Symbol]
        if not derived:
            raise
        raise EtprofError(
            f"{export[0]}: one of its sizes is derived from a Dim ({derived[0]}), as in "
            f"2 * Dim(...), and PyTorch cannot trace such an export once it is saved "
            f"({summary(error)}). Export with Dim.AUTO or a fixed size there, or call "
            "etprof.rewrites in the export script."
        ) from None


@lru_cache(maxsize=4)
def _build(export: _File, recipe: Recipe) -> ExportedProgram:
    if not recipe:
        return _original(export)
    *before, call = recipe
    samples = [[*map(rewrites.read_inputs, call.samples)]] if call.samples else []
    return getattr(rewrites, call.name)(_build(export, tuple(before)), *samples, **call.options())


def _program(export: str, recipe: list[Any]) -> ExportedProgram:
    return _build(_file(export), recipe_from_json(recipe))


def _read(sequences: list[list[str]]) -> list[list[Sample]]:
    return [[*map(rewrites.read_inputs, files)] for files in sequences]


def _save(runs: Iterable[OutputArrays], folder: str) -> None:
    for index, found in enumerate(runs):
        arrays: dict[str, Any] = {str(n): a for n, a in enumerate(found) if a is not None}
        np.savez(Path(folder, f"{index}.npz"), count=len(found), **arrays)


def _describe(export: str) -> Export:
    return survey.describe(_original(_file(export)))


def _eager(export: str, files: list[str], may_end_early: bool, folder: str) -> list[Filling]:
    """Saves the outputs of one sequence. If it may end early, it ends where a cache is full."""
    program = _original(_file(export))
    state = survey.StateWatcher(program)
    judged = judged_outputs(program, program.graph)
    wanted = [*judged, *state.updates.values()]
    runs = run(program, program.graph, [map(rewrites.read_inputs, files)], wanted)

    def each_run() -> Iterator[OutputArrays]:
        for file in files:
            try:
                values = next(runs)
            except Exception as error:
                if may_end_early and file != files[0]:
                    return
                raise EtprofError(
                    f"{file}: {Path(export).name} fails on it in PyTorch ({summary(error)}). "
                    "Give this model's inputs."
                ) from None
            state.see(values[len(judged) :])
            yield as_arrays(values[: len(judged)])

    _save(each_run(), folder)
    return state.fillings()


def _changes(export: str, recipe: list[Any], index: int) -> bool:
    """Whether that call of the recipe finds anything to rewrite."""
    before = _program(export, recipe[:index])
    return _program(export, recipe[: index + 1]) is not before


def _lower(export: str, recipe: list[Any], model: str) -> None:
    rewrites.lower(_program(export, recipe), model)


def _simulate(export: str, recipe: list[Any], sequences: list[list[str]], folder: str) -> None:
    program = as_xnnpack_runs_it(_program(export, recipe))
    _save(outputs(program, (map(rewrites.read_inputs, files) for files in sequences)), folder)


def _layers(export: str, recipe: list[Any], sequences: list[list[str]]) -> list[Layer]:
    return survey.weighted_layers(_program(export, recipe), _read(sequences))


def _weights(export: str, recipe: list[Any]) -> Weights:
    return survey.count_weights(_program(export, recipe))


def _rank(
    export: str, recipe: list[Any], sequences: list[list[str]], kinds: list[str]
) -> list[LayerError]:
    simulation = QuantisedSimulation(_original(_file(export)), _program(export, recipe))
    return simulation.errors(_read(sequences), kinds)


def _layer_errors(
    export: str, rounded: str, sequences: list[list[str]]
) -> tuple[list[LayerError], float]:
    """The ranking, and the SQNR between the two exports with nothing rounded."""
    original, program = _original(_file(export)), as_xnnpack_runs_it(_original(_file(rounded)))
    is_quantised = any(map(is_quantisation, flat_graph(program).nodes))
    simulation: Simulation = (QuantisedSimulation if is_quantised else HalfSimulation)(
        original, program
    )
    samples = _read(sequences)
    [expected] = outputs(original, [samples[0][:1]])
    likeness = accuracy([("", expected, simulation.exact_outputs(samples[0][0]))])
    return simulation.errors(samples), likeness.sqnr_db


_ACTIONS: dict[str, Callable[..., Any]] = {
    "describe": _describe,
    "eager": _eager,
    "changes": _changes,
    "lower": _lower,
    "simulate": _simulate,
    "layers": _layers,
    "weights": _weights,
    "rank": _rank,
    "layer_errors": _layer_errors,
}
