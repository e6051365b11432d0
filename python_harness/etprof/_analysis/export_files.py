"""The one rule by which every command finds the files of an export that explain its traces.

A model is the one that was named, or else the one beside the trace that has its fingerprint. An
ETRecord is the one that was named, or else the first beside the model that fits it.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from etprof._analysis.times.profile import Profile
from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._model.files import ModelFiles

if TYPE_CHECKING:  # the readers are slow to import, and most reports need none
    from etprof._model.program import Program


class FileFinder:
    """For traces that were made earlier. It reads each file once, however many traces ask."""

    def __init__(self, model: Path | None = None, etrecord: Path | None = None) -> None:
        self._found: dict[tuple[Path, str], ModelFiles] = {}
        self.named = export_files(_read_program(model) if model else None, etrecord)

    @property
    def has_any(self) -> bool:
        return any(files.program or files.record for files in (self.named, *self._found.values()))

    def files_for(self, trace: Path, profile: Profile) -> ModelFiles:
        method = profile.method
        if self.named.program or not (method and method.model):
            return self.named
        # A trace's text may not lead out of its folder.
        key = trace.parent / Path(method.model).name, method.fingerprint
        if key not in self._found:
            self._found[key] = self._if_it_ran(*key)
        return self._found[key]

    def _if_it_ran(self, model: Path, fingerprint: str) -> ModelFiles:
        with suppress(EtprofError, OSError, ValueError):
            if model.is_file() and (program := _read_program(model)).fingerprint == fingerprint:
                record = self.named.record
                return ModelFiles(program, record) if record else export_files(program, None)
        return self.named


def export_files(program: Program | None, etrecord: Path | None) -> ModelFiles:
    """A model with its ETRecord.

    A named record must be the model's. One that was merely found may be left from an older
    export, and is dropped with a warning.
    """
    if etrecord:
        from etprof._analysis.layers.matching import check_same_export
        from etprof._model.record import read_record

        record = read_record(etrecord)
        if program:
            check_same_export(program, record)
        return ModelFiles(program, record)
    refusals = []
    for beside in record_candidates(program.path) if program else ():
        try:
            if beside.is_file():
                return export_files(program, beside)
        except (EtprofError, OSError) as error:
            refusals.append(error)
    if refusals:
        note(f"warning: going on without layers. {refusals[0]}")
    return ModelFiles(program)


def record_candidates(model: Path) -> list[Path]:
    """Where a model's ETRecord may lie, in order. ExecuTorch's export_llm uses the second."""
    return [model.parent / f"{model.stem}.etrecord", model.parent / "etrecord.bin"]


def _read_program(model: Path) -> Program:
    from etprof._model.program import read_program

    return read_program(model)
