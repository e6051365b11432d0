"""What the user gave as a side: a model to run, a trace, or a folder of traces."""

from collections.abc import Sequence
from pathlib import Path

from etprof._analysis.export_files import FileFinder
from etprof._analysis.times.analyse import analyse
from etprof._analysis.times.methods import could_be_one_method
from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.deaths import launches_of
from etprof._analysis.verdicts.processes import RunRange, by_process
from etprof._analysis.verdicts.samples import Samples, make_sample, summarise_trace
from etprof._base.errors import EtprofError
from etprof._base.filetypes import TRACE_SUFFIXES, FileType, sniff_file
from etprof._trace import Trace, histogram, read

MAX_TRACES = 1000


class _LacksMethodError(EtprofError):
    pass


def is_model(path: Path) -> bool:
    if _is_folder(path):
        return False
    if path.suffix.lower() == ".pte":
        return True
    try:
        # A pipe can be read only once.
        return path.is_file() and sniff_file(path) in (FileType.MODEL, FileType.BUNDLE)
    except OSError:
        return False  # Reading it as a trace gives the reason.


def read_traces(
    path: Path,
    *,
    method: str | None = None,
    model: Path | None = None,
    etrecord: Path | None = None,
) -> Samples:
    """Each process is one sample. Without `model`, look for the traces' model beside them."""
    finder = FileFinder(model, etrecord)
    summaries = []
    captures = []
    first: tuple[Path, Profile] | None = None
    lacking: _LacksMethodError | None = None
    for file in list_traces(path):
        trace = read(file)
        try:
            profile = choose_profile(trace, method)
        except _LacksMethodError as error:  # Some of an app's uploads lack the method.
            profile, lacking = None, lacking or error
        if trace.capture:
            captures.append((trace.capture, profile is not None))
        if profile is None:
            continue
        first = first or (file, profile)
        if not could_be_one_method(first[1], profile):
            raise EtprofError(
                f"{path}: {first[0].name} and {file.name} are traces of different models or "
                "methods. Keep one model's traces in a folder, or choose one with --method."
            )
        summary = summarise_trace(profile, finder.files_for(file, profile))
        summaries.append((summary, RunRange.of(trace, profile)))
    if lacking and not summaries:
        raise lacking
    samples = [make_sample(process) for process in by_process(summaries)]
    if not any(sample.runs or not all(g.failed for g in sample.generations) for sample in samples):
        failed = sum(sample.failed_runs for sample in samples)
        raise EtprofError(
            f"{path}: holds no run that succeeded{f', and {failed:,} that failed' * bool(failed)}. "
            "Profile while the model runs."
        )
    return Samples(
        str(path),
        "folder" if _is_folder(path) else "trace",
        samples,
        len(summaries),
        launches=launches_of(captures, first[1].method if first else None),
    )


def choose_profile(trace: Trace, method: str | None) -> Profile | None:
    """The one method of a trace that is to be compared; None if nothing ran."""
    path = trace.source
    profiles = [p for p in analyse(trace) if len(p.runs) or p.contexts or p.generations]
    if not profiles:
        return None
    names = ", ".join(f"{p.method.model} {p.method.method}" for p in profiles if p.method)
    if method is not None:
        profiles = [p for p in profiles if p.method is None or p.method.method == method]
    if not profiles:
        raise _LacksMethodError(
            f"{path}: holds no run of {method!r}, only of {names}. Choose another."
        )
    profiles = list(filter(_has_a_success, profiles)) or profiles[:1]
    if len(profiles) > 1 and not names:
        raise EtprofError(
            f"{path}: holds runs of {len(profiles)} different models or methods, and names none. "
            "Capture one alone."
        )
    if len(profiles) > 1:
        raise EtprofError(
            f"{path}: holds runs of {names}. Choose one with --method, or capture one model alone."
        )
    if profiles[0].time_unit != "ns":
        raise EtprofError(f"{path}: counts cycles, not time. Look at it with `etprof report`.")
    return profiles[0]


def _has_a_success(profile: Profile) -> bool:
    counted = any(map(histogram.succeeded_runs, profile.contexts))
    return counted or bool(profile.generations) or not profile.runs.failed.all()


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False  # Reading it as a file gives the reason.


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
        if entry.name.lower().endswith(TRACE_SUFFIXES) and not entry.name.startswith(".")
    ]
    if not traces:
        raise EtprofError(
            f"{path}: holds no trace ({', '.join(TRACE_SUFFIXES)}). "
            "Give the folder that the traces are directly in."
        )
    if len(traces) > MAX_TRACES:
        raise EtprofError(
            f"{path}: holds more than {MAX_TRACES:,} traces. Give fewer, or use `etprof fleet`."
        )
    return traces
