"""What the user gave as a side: a model to run, a trace, or a folder of traces."""

from collections.abc import Sequence
from pathlib import Path

from etprof._analysis.methods import could_be_one_method
from etprof._compare.judge import Samples
from etprof._compare.samples import make_sample, read_profile
from etprof._errors import EtprofError
from etprof._explain.export_files import FileFinder
from etprof._filetypes import FileType, sniff_file

MAX_TRACES = 1000

_TRACE_ENDINGS = (".etdump", ".etdp", ".etdump.gz", ".etdp.gz")


def is_model(path: Path) -> bool:
    if _is_folder(path):
        return False
    if path.suffix.lower() == ".pte":
        return True
    try:
        # A pipe can be read only once.
        return path.is_file() and sniff_file(path) in (FileType.MODEL, FileType.BUNDLE)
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
    traces = list_traces(path)
    finder = FileFinder(model, etrecord)
    samples = []
    first = None
    for trace in traces:
        profile = read_profile(trace, method)
        first = first or profile
        if not could_be_one_method(first, profile):
            names = f"{traces[0].name} and {trace.name}"
            raise EtprofError(
                f"{path}: {names} are traces of different models or methods. "
                "Keep one model's traces in a folder."
            )
        samples.append(make_sample(profile, finder.files_for(trace, profile)))
    return Samples(str(path), "folder" if _is_folder(path) else "trace", samples)


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False  # reading it as a file says why


def list_traces(path: Path) -> Sequence[Path]:
    """A folder's traces, or else the path itself."""
    if not _is_folder(path):
        return [path]
    try:
        entries = sorted(path.iterdir())
    except OSError as error:
        raise EtprofError(f"{path}: cannot list: {error.strerror}. Check the path.") from None
    traces = [
        entry
        for entry in entries
        if entry.name.lower().endswith(_TRACE_ENDINGS) and not entry.name.startswith(".")
    ]
    if not traces:
        raise EtprofError(
            f"{path}: holds no trace ({', '.join(_TRACE_ENDINGS)}). "
            "Give the folder that the traces are directly in."
        )
    if len(traces) > MAX_TRACES:
        raise EtprofError(
            f"{path}: holds more than {MAX_TRACES:,} traces. Give fewer, or use `etprof fleet`."
        )
    return traces
