"""`etprof profile`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._cli._output import (
    DOCUMENT_FORMATS,
    REPORT_FORMATS,
    TRACE,
    Output,
    check_destination,
    file_to_write,
    trace_to_write,
    with_output,
)
from etprof._cli._running import (
    CleanUp,
    Data,
    MethodName,
    OneDevice,
    Record,
    ThreadCounts,
    Timeout,
    thread_counts,
    with_setup,
)
from etprof._cli._table import Details, Top
from etprof._devices.setup import Setup
from etprof._document.terminal import DEFAULT_TOP
from etprof._measure.plan import DEFAULT_TIMEOUT_S, MAX_COMBINATIONS, MAX_RUNS, thorough_plan


@with_setup
@with_output(REPORT_FORMATS, TRACE)
def command(
    model: Annotated[Path, typer.Argument(readable=False, help="A .pte file.")],
    data: Data = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="NPZ", help="Arrays named input0, input1, ... Repeatable. Default: ones."
        ),
    ] = None,
    shape: Annotated[
        list[str] | None,
        typer.Option(metavar="1x3x224x224", help="Ones of this shape, if dynamic. Repeatable."),
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="TRACE",
            help="Take the method, shapes and threads from this trace, such as one from your app, "
            "and show its time beside the one measured here.",
        ),
    ] = None,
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
    trace: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            parser=trace_to_write,
            help="Where the trace goes. Default: ./MODEL.etdump.",
        ),
    ] = None,
    page: Annotated[
        Path | None,
        typer.Option(metavar="HTML", parser=file_to_write, help="Also write the result as a page."),
    ] = None,
    etrecord: Record = None,
    method: MethodName = None,
    threads: ThreadCounts = None,
    top: Top = DEFAULT_TOP,
    details: Details = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    clean_up: CleanUp = False,
    *,
    setup: Setup,
    output: Output,
) -> None:
    """Warm a model up, time it with profiling off, profile it, and report.

    Several thread counts, inputs or shapes make a sweep, which is measured in turns.

    Example: etprof profile model.pte

    Example: etprof profile model.pte --threads 1,2,4 --shape 1x16 --shape 1x128

    Example: etprof profile model.pte --like from_the_app.etdump

    Example: etprof profile model.pte --data weights.ptd --inputs inputs.npz --device android
    """
    from etprof._analysis.export_files import record_candidates
    from etprof._commands.profile.like import FieldRuns
    from etprof._commands.profile.render_sweep import render_sweep
    from etprof._commands.profile.single import profile
    from etprof._commands.profile.sweep import make_points, sweep
    from etprof._devices.select import select_device, using
    from etprof._measure.workload import load_workload
    from etprof._model.program import read_program

    program = read_program(model)
    field_runs = FieldRuns(like, program, method) if like else None
    counts = thread_counts(threads)
    if field_runs and not (inputs or shape):
        shape = field_runs.usual_shapes()
    if field_runs and not (threads or setup.threads_like):
        count, setup = field_runs.usual_threads(setup)
        counts = [count]
    sources: list[Path | str] = [*dict.fromkeys(inputs or []), *dict.fromkeys(shape or [])]
    if (total := max(len(sources), 1) * len(counts)) > MAX_COMBINATIONS:
        raise EtprofError(f"{total:,} combinations are over {MAX_COMBINATIONS}. Shorten the lists.")
    if trace and output.product:
        raise EtprofError("-o and --trace both name the trace. Keep one.")
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise EtprofError(f"--page {page}: this names a page. End it in .html.")
    if total > 1 and output.form not in DOCUMENT_FORMATS:
        raise EtprofError(
            f"A sweep has no {output.form} format. Choose from: {', '.join(DOCUMENT_FORMATS)}."
        )
    workload = load_workload(
        program,
        data=data or [],
        inputs=inputs[0] if inputs else None,
        shape=shape[0] if shape and not inputs else None,
        etrecord=etrecord,
        method=field_runs.method if field_runs else method,
        threads=counts[0],
    )
    points = make_points(
        workload, sources, counts, trace or output.product or Path(f"{model.stem}.etdump")
    )
    read = [model, *workload.data, *(inputs or []), etrecord, like, *record_candidates(model)]
    for written in (page, output.path, *(point.trace for point in points)):
        check_destination(written, read)
    in_the_field = [field_runs.times_at(point.workload) for point in points] if field_runs else []
    plan = thorough_plan(runs, timeout)
    with using(select_device(device, setup), clean_up=clean_up) as chosen:
        if total == 1:
            profiled = profile(chosen, workload, plan, points[0].trace, *in_the_field)
            render = partial(profiled.render, top=top, details=details)
        else:
            render = partial(render_sweep, sweep(chosen, points, plan))
            names = (point.inputs for point in points)
            for name, times in dict(zip(names, in_the_field, strict=False)).items():
                note(f"{name}: " + "\n".join(times.sentences()))
    output.write(render(output.form))
    if page:
        Output("html", page).write(render("html"))
