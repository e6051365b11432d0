"""`etprof demo`."""

from pathlib import Path

from etprof._bundled import DEMO_INPUTS, DEMO_MODEL
from etprof._cli._output import REPORT_FORMATS, TRACE, Output, check_destination, with_output
from etprof._cli._table import Details, Top
from etprof._devices.setup import Runtime, Setup
from etprof._document.terminal import DEFAULT_TOP
from etprof._measure.plan import DEFAULT_TIMEOUT_S, thorough_plan


@with_output(REPORT_FORMATS, TRACE)
def command(
    top: Top = DEFAULT_TOP,
    details: Details = False,
    *,
    output: Output,
) -> None:
    """Profile a bundled, partly delegated model on this computer, through Java and JNI.

    The trace goes to ./demo.etdump, unless -o names another.

    Example: etprof demo
    """
    from etprof._commands.profile.single import profile
    from etprof._devices.select import select_device, using
    from etprof._measure.workload import load_workload

    workload = load_workload(DEMO_MODEL, inputs=DEMO_INPUTS)
    trace = output.product or Path("demo.etdump")
    for written in (output.path, trace):
        check_destination(written, [DEMO_MODEL, DEMO_INPUTS])
    with using(select_device("host", Setup(Runtime.java)), clean_up=False) as host:
        profiled = profile(host, workload, thorough_plan(None, DEFAULT_TIMEOUT_S), trace)
    output.write(profiled.render(output.form, top, details))
