"""`etprof executor-runner`."""

import sys
from typing import Annotated

import typer

from etprof._cli._running import CleanUp, OneDevice, RuntimeChoice
from etprof._devices.setup import Setup

CONTEXT_SETTINGS = {"ignore_unknown_options": True}


def command(
    flags: Annotated[
        list[str] | None, typer.Argument(help="executor_runner's own flags.", show_default=False)
    ] = None,
    device: OneDevice = None,
    clean_up: CleanUp = False,
    runtime: RuntimeChoice = None,
) -> None:
    """Run the native executor_runner, with no Java.

    Its flags pass through: --model_path, --data_path or --ptd_path, --inputs, --input_shapes,
    --method_name, --num_executions, --cpu_threads, --print_output, --output_file, --etdump_path
    and --library. Paths are this computer's: files are sent to the device, and results are
    brought back. On a phone, --runtime java stands for the NDK's build of the program.

    Example: etprof executor-runner --model_path model.pte --data_path weights.ptd

    Example: etprof executor-runner --device android --model_path m.pte --etdump_path m.etdump
    """
    from etprof._base.errors import EtprofError
    from etprof._devices.executor_runner import run_executor_runner
    from etprof._devices.select import select_device, using

    with using(select_device(device, Setup(runtime)), clean_up=clean_up) as chosen:
        finished = run_executor_runner(chosen, flags or [])
    sys.stderr.write(finished.stderr)
    sys.stdout.write(finished.stdout)
    if finished.exit_code not in (0, 1, 2):
        raise EtprofError(f"executor_runner died on {chosen.name}, with code {finished.exit_code}.")
    raise typer.Exit(finished.exit_code)
