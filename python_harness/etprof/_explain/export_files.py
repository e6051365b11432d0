"""The files of an export that explain its traces."""

from contextlib import suppress
from pathlib import Path

from etprof._analysis.profile import Profile
from etprof._console import note
from etprof._errors import EtprofError
from etprof._explain.explain import ModelFiles
from etprof._explain.matching import check_same_export
from etprof._model.program import Program, read_program
from etprof._model.record import read_record


def export_files(program: Program | None, etrecord: Path | None) -> ModelFiles:
    """A model and its ETRecord: the one that was named, or else the one beside the model.

    A named record must be the model's. One that was merely found may be left from an older
    export, and is dropped with a warning.
    """
    if etrecord:
        record = read_record(etrecord)
        if program:
            check_same_export(program, record)
        return ModelFiles(program, record)
    if program:
        beside = program.path.with_suffix(".etrecord")
        try:
            if beside.is_file():
                return export_files(program, beside)
        except (EtprofError, OSError) as error:
            note(f"warning: going on without layers. {error}")
    return ModelFiles(program)


def files_beside(trace: Path, profile: Profile) -> ModelFiles:
    """Those in a trace's folder, if the very model that it names is there."""
    if profile.method and profile.method.model:
        with suppress(EtprofError, ValueError):
            program = read_program(trace.with_name(profile.method.model))
            if program.fingerprint == profile.method.fingerprint:
                return export_files(program, None)
    return ModelFiles()
