"""`etprof profile`."""

import io
from pathlib import Path
from typing import Annotated

import typer

from etprof._cli._output import check_output, deliver, trace_to_write
from etprof._cli._running import (
    CleanUp,
    Inputs,
    MethodName,
    OneDevice,
    Threads,
    check_writable,
    finite,
    with_setup,
)
from etprof._cli._table import Details, Top
from etprof._devices.setup import Setup
from etprof._jobs.plan import DEFAULT_TIMEOUT_S, MAX_RUNS, MAX_TIMEOUT_S, thorough_plan
from etprof._render.terminal import DEFAULT_TOP


@with_setup
def command(
    model: Annotated[Path, typer.Argument(readable=False, help="A .pte file.")],
    data: Annotated[
        list[Path] | None, typer.Option(metavar="PTD", help="The model's weights. Repeatable.")
    ] = None,
    inputs: Inputs = None,
    runs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_RUNS,
            metavar="N",
            help="Runs to time, and as many to profile. Default: 50, or fewer of a slow model.",
        ),
    ] = None,
    device: OneDevice = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="TRACE",
            parser=trace_to_write,
            help="Default: ./MODEL.etdump.",
        ),
    ] = None,
    etrecord: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Adds layers. Default: MODEL.etrecord, if it exists."),
    ] = None,
    method: MethodName = None,
    threads: Threads = 0,
    top: Top = DEFAULT_TOP,
    details: Details = False,
    timeout: Annotated[
        float,
        typer.Option(
            min=1, max=MAX_TIMEOUT_S, callback=finite, metavar="SECONDS", help="For all the runs."
        ),
    ] = DEFAULT_TIMEOUT_S,
    clean_up: CleanUp = False,
    *,
    setup: Setup,
) -> None:
    """Warm a model up, time it with profiling off, profile it, and report.

    Example: etprof profile model.pte

    Example: etprof profile model.pte --data weights.ptd --inputs inputs.npz --device android
    """
    from etprof._devices.select import select_device, using
    from etprof._explain.export_files import record_candidates
    from etprof._jobs.workload import load_workload
    from etprof._suites.profile import profile

    workload = load_workload(
        model, data=data or [], inputs=inputs, etrecord=etrecord, method=method, threads=threads
    )
    trace = output or Path(f"{model.stem}.etdump")
    check_output(trace, [model, *workload.data, inputs, etrecord, *record_candidates(model)])
    check_writable(trace)
    with using(select_device(device, setup), clean_up=clean_up) as chosen:
        report = profile(chosen, workload, thorough_plan(runs, timeout), trace, top, details)
    deliver(io.BytesIO(report.encode()), None)
