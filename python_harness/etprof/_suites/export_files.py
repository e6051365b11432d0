"""The files of an export that explain its traces."""

from contextlib import suppress
from pathlib import Path

from etprof._analysis.profile import Profile
from etprof._console import note
from etprof._errors import EtprofError
from etprof._explain.explain import ModelFiles, explain
from etprof._explain.program import Program, read_program
from etprof._explain.record import read_record


class ExportFiles:
    """A model and its ETRecord: the one that was named, or else the one beside the model.

    A named record must be the model's. One that was merely found may be left from an older
    export, and is dropped with a warning.
    """

    def __init__(self, program: Program | None, etrecord: Path | None) -> None:
        self._files = ModelFiles(program, read_record(etrecord) if etrecord else None)
        beside = program.path.with_suffix(".etrecord") if program and not etrecord else None
        self._untried = beside if beside and beside.is_file() else None

    @classmethod
    def beside(cls, trace: Path, profile: Profile) -> "ExportFiles":
        """Those in a trace's folder, if the very model that it names is there."""
        if profile.method and profile.method.model:
            with suppress(EtprofError, ValueError):
                program = read_program(trace.with_name(profile.method.model))
                if program.fingerprint == profile.method.fingerprint:
                    return cls(program, None)
        return cls(None, None)

    def fitting(self, profile: Profile) -> ModelFiles:
        if candidate := self._untried:
            try:
                files = ModelFiles(self._files.program, read_record(candidate))
                explain(profile, files)
                self._files = files
            except EtprofError as error:
                note(f"warning: going on without layers. {error}")
            self._untried = None
        return self._files
