"""What the user gave as a side: a model to run, a trace, or a folder of traces."""

from collections.abc import Sequence
from pathlib import Path

from etprof._compare.judge import Samples
from etprof._compare.samples import make_sample, read_profile
from etprof._errors import EtprofError
from etprof._explain.program import read_program
from etprof._suites.export_files import export_files, files_beside

MAX_TRACES = 1000

_TRACE_ENDINGS = (".etdump", ".etdp", ".etdump.gz", ".etdp.gz")


def is_model(path: Path) -> bool:
    if _is_folder(path):
        return False
    if path.suffix.lower() == ".pte":
        return True
    try:
        if not path.is_file():  # a pipe can be read only once
            return False
        with path.open("rb") as file:
            return file.read(8)[4:] == b"ET12"
    except OSError:
        return False  # reading it as a trace says why


def read_traces(
    path: Path,
    *,
    method: str | None = None,
    model: Path | None = None,
    etrecord: Path | None = None,
) -> Samples:
    """Each trace is one sample. Without `model`, look for the traces' model beside them."""
    traces = _list_traces(path) if _is_folder(path) else [path]
    export = None
    if model or etrecord:
        export = export_files(read_program(model) if model else None, etrecord)
    samples = []
    first_of: dict[tuple[str, str], Path] = {}
    for trace in traces:
        profile = read_profile(trace, method)
        if profile.method:
            first_of.setdefault((profile.method.fingerprint, profile.method.method), trace)
        if len(first_of) > 1:
            names = " and ".join(first.name for first in first_of.values())
            raise EtprofError(
                f"{path}: {names} are traces of different models or methods. "
                "Keep one model's traces in a folder."
            )
        export = export or files_beside(trace, profile)
        samples.append(make_sample(profile, export))
    return Samples(str(path), "folder" if _is_folder(path) else "trace", samples)


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False  # reading it as a file says why


def _list_traces(folder: Path) -> Sequence[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise EtprofError(f"{folder}: cannot list: {error.strerror}. Check the path.") from None
    traces = [
        entry
        for entry in entries
        if entry.name.lower().endswith(_TRACE_ENDINGS) and not entry.name.startswith(".")
    ]
    if not traces:
        raise EtprofError(
            f"{folder}: holds no trace ({', '.join(_TRACE_ENDINGS)}). "
            "Give the folder that the traces are directly in."
        )
    if len(traces) > MAX_TRACES:
        raise EtprofError(
            f"{folder}: holds more than {MAX_TRACES:,} traces. Give fewer, or use `etprof fleet`."
        )
    return traces
