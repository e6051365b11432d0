"""Opening the two sides of `compare`, and refusing options that do not fit them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from etprof._analysis.verdicts.significance import Rules
from etprof._base.errors import EtprofError
from etprof._cli._output import check_destination
from etprof._document.comparison import too_few_processes
from etprof._measure.arrays import list_samples
from etprof._measure.comparing.compare import Side
from etprof._measure.comparing.replies import check_can_decode
from etprof._measure.comparing.traces import is_model, list_traces, read_traces
from etprof._measure.prompted import Lengths, load_prompted
from etprof._measure.workload import load_workload
from etprof._model.bundled import count_cases


@dataclass(frozen=True)
class Own:
    """A side, and its options: those that start with --before- or --after-."""

    label: str
    path: Path
    data: list[Path]
    inputs: Path | None
    model: Path | None
    etrecord: Path | None
    threads: int | None


@dataclass(frozen=True)
class Shared:
    inputs: Path | None
    method: str | None
    threads: int
    lengths: Lengths | None  #: given if the sides are to be prompted
    output: Path | None


def open_sides(before: Own, after: Own, shared: Shared) -> tuple[Side, Side]:
    # A bundled program's own inputs are better than ones, for the other model too.
    models = [own.path for own in (before, after) if is_model(own.path)]
    bundles = list(filter(count_cases, models))
    if len(models) == 2 and len(bundles) == 1 and not (shared.inputs or shared.lengths):
        shared = replace(shared, inputs=bundles[0])
    return _open(before, shared), _open(after, shared)


def refuse(options: Mapping[str, object], why: str) -> None:
    """The first of these options that was given."""
    if flag := next(filter(options.get, options), None):
        raise EtprofError(f"{flag} {why}. Leave it out.")


def refuse_small_limit(rules: Rules) -> None:
    """For sides that have too few processes to show their own noise."""
    if rules.needs_several_processes:
        raise EtprofError(
            f"--fail-above: {too_few_processes(rules)}. Give those, or a limit above "
            f"{rules.floor:g}, or add --pass-unclear to fail only beyond that."
        )


def _open(own: Own, shared: Shared) -> Side:
    path, flag = own.path, f"--{own.label}"
    inputs = own.inputs or shared.inputs
    threads = shared.threads if own.threads is None else own.threads
    samples = list_samples(inputs) if inputs else []
    check_destination(
        shared.output, [*list_traces(path), *own.data, *samples, own.model, own.etrecord]
    )
    if not (shared.lengths or is_model(path)):
        given = {"data": own.data, "inputs": own.inputs, "threads": own.threads is not None}
        options = {f"{flag}-{name}": value for name, value in given.items()}
        refuse(options, f"is for a model, and {path} is not one")
        return read_traces(path, method=shared.method, model=own.model, etrecord=own.etrecord)
    refuse({f"{flag}-model": own.model}, f"is for traces, and {path} is a model")
    if shared.lengths is None:
        return load_workload(
            path,
            data=own.data,
            inputs=inputs,
            etrecord=own.etrecord,
            method=shared.method,
            threads=threads,
        )
    prompted = load_prompted(path, own.data, own.etrecord, shared.lengths, threads)
    check_can_decode(prompted)
    return prompted
