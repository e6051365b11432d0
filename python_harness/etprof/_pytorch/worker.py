"""The process that holds PyTorch for a command, so that it is imported once.

It answers each line of JSON on standard input with one on standard output. A request says all that
it needs, so a new process can take over from one that crashed.
"""

import json
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import lru_cache
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np
from torch.export import ExportedProgram

from etprof import rewrites
from etprof._analysis.accuracy.agreement import accuracy
from etprof._base.errors import EtprofError
from etprof._pytorch.fitting import Case, layers_to_skip, sqnrs_db
from etprof._pytorch.recipe import Recipe, recipe_from_json
from etprof._pytorch.rewriting.graphs import functional
from etprof._pytorch.simulation import Outputs, Simulation, as_xnnpack_runs_it, outputs

#: A file's path and time of change, so that nothing cached outlives the file's content.
_File = tuple[str, int]

_MAX_MESSAGE = 400


def serve() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = {"result": _ACTIONS[request.pop("action")](**request)}
        except EtprofError as error:
            reply = {"refusal": str(error)}
        except Exception as error:  # PyTorch and ExecuTorch raise anything
            traceback.print_exc()
            reply = {"failure": _summary(error)}
        print(json.dumps(reply), file=replies, flush=True)


def _summary(error: BaseException) -> str:
    """ExecuTorch wraps an error in others, which only say which pass was running."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {' '.join(str(error).split())}"[:_MAX_MESSAGE]


def _file(path: str) -> _File:
    return path, Path(path).stat().st_mtime_ns


@lru_cache(maxsize=2)
def _open(export: _File) -> ExportedProgram:
    # torch.export.load logs the cause, and raises an error that only points to the log.
    logged = BufferingHandler(capacity=1000)
    logging.getLogger("torch.export").addHandler(logged)
    try:
        return rewrites.load(export[0])
    except EtprofError:
        raise
    except Exception as error:
        causes = [record.exc_info[1] for record in logged.buffer if record.exc_info]
        raise EtprofError(
            f"{export[0]}: PyTorch cannot open it ({_summary(next(filter(None, causes), error))}). "
            "Name the Python that exported it with --python, or export it again."
        ) from None
    finally:
        logging.getLogger("torch.export").removeHandler(logged)


@lru_cache(maxsize=2)
def _original(export: _File) -> ExportedProgram:
    return functional(_open(export))


@lru_cache(maxsize=3)
def _build(export: _File, recipe: Recipe) -> ExportedProgram:
    if not recipe:
        return _original(export)
    *before, call = recipe
    samples = [[*map(rewrites.read_inputs, call.samples)]] if call.samples else []
    return getattr(rewrites, call.name)(_build(export, tuple(before)), *samples, **call.options())


@lru_cache(maxsize=64)
def _case(export: _File, sample: _File) -> Case:
    inputs = rewrites.read_inputs(sample[0])
    try:
        return Case(inputs, *outputs(_original(export), [inputs]))
    except Exception as error:
        raise EtprofError(
            f"{sample[0]}: {Path(export[0]).name} fails on it in PyTorch ({_summary(error)}). "
            "Give this model's inputs."
        ) from None


def _cases(export: str, samples: Iterable[str]) -> list[Case]:
    return [_case(_file(export), _file(sample)) for sample in samples]


def _save(each: Iterable[Outputs], folder: str) -> None:
    for index, found in enumerate(each):
        arrays: dict[str, Any] = {str(n): a for n, a in enumerate(found) if a is not None}
        np.savez(Path(folder, f"{index}.npz"), count=len(found), **arrays)


def _eager(export: str, samples: list[str], folder: str) -> None:
    _original(_file(export))  # so that the export's faults are not laid to a sample
    _save((_cases(export, [sample])[0].expected for sample in samples), folder)


def _changes(export: str, recipe: list[Any], index: int) -> bool:
    """Whether that call of the recipe finds anything to rewrite."""
    calls = recipe_from_json(recipe)
    before = _build(_file(export), calls[:index])
    return _build(_file(export), calls[: index + 1]) is not before


def _lower(export: str, recipe: list[Any], model: str) -> None:
    calls = recipe_from_json(recipe)
    rewrites.lower(_build(_file(export), calls) if calls else _open(_file(export)), model)


def _fit(
    export: str, recipe: list[Any], index: int, kinds: list[str], samples: list[str], bound: float
) -> tuple[str, ...] | None:
    """The layers for that call of the recipe to skip."""
    calls = recipe_from_json(recipe)

    def build(skip: tuple[str, ...]) -> ExportedProgram:
        changed = (*calls[:index], replace(calls[index], skip=skip), *calls[index + 1 :])
        return _build(_file(export), changed)

    original, cases = _original(_file(export)), _cases(export, samples)
    return layers_to_skip(original, build, calls[index].skip, kinds, cases, bound)


def _simulate(export: str, recipe: list[Any], samples: list[str]) -> list[float]:
    return sqnrs_db(_build(_file(export), recipe_from_json(recipe)), _cases(export, samples))


def _layer_errors(
    export: str, quantised: str, samples: list[str], most: int, folder: str
) -> dict[str, Any]:
    """Ranks on the `most` worst samples, and saves the simulated outputs of all."""
    program, cases = as_xnnpack_runs_it(_original(_file(quantised))), _cases(export, samples)
    simulation = Simulation(_original(_file(export)), program)
    _save(outputs(program, (case.inputs for case in cases)), folder)
    found = sqnrs_db(program, cases) if len(cases) > most else [0.0] * len(cases)
    worst = sorted(sorted(range(len(cases)), key=found.__getitem__)[:most])
    unquantised = simulation.float_outputs(cases[0].inputs)
    return {
        "ranked_on": worst,
        "likeness_db": accuracy([("", cases[0].expected, unquantised)]).sqnr_db,
        "layers": [*map(asdict, simulation.errors([cases[index].inputs for index in worst]))],
    }


_ACTIONS: dict[str, Callable[..., Any]] = {
    "eager": _eager,
    "changes": _changes,
    "lower": _lower,
    "fit": _fit,
    "simulate": _simulate,
    "layer_errors": _layer_errors,
}
