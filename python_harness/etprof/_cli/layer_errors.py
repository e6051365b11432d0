"""`etprof layer-errors`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._cli._exports import Samples, pytorch_and_runner, read_samples
from etprof._cli._output import Output, with_output
from etprof._cli._running import CleanUp, OneDevice, with_pytorch_setup
from etprof._devices.setup import Setup


@with_pytorch_setup
@with_output()
def command(
    original: Annotated[
        Path,
        typer.Argument(readable=False, help="The float model: a .pt2 or an ETRecord you trust."),
    ],
    quantised: Annotated[
        Path, typer.Argument(readable=False, help="The quantised or half-precision one, likewise.")
    ],
    inputs: Samples,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="PTE",
            help="The second export as a .pte, to check the simulation against. "
            "Default: the one beside an ETRecord, or else a new lowering.",
        ),
    ] = None,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Layers to show; 0 shows all.")] = 15,
    device: OneDevice = None,
    clean_up: CleanUp = False,
    *,
    setup: Setup,
    output: Output,
) -> None:
    """Rank a quantised or half-precision model's layers by the error that each adds.

    Example: etprof layer-errors model.pt2 fast.etrecord --inputs samples/
    """
    from etprof._commands.layer_errors.ranking import rank_layers, render
    from etprof._measure.workload import load_workload
    from etprof._pytorch.export_file import export_kind

    export_kind(original)
    beside = quantised.with_suffix(".pte")
    if export_kind(quantised) == "etrecord" and model is None and beside.is_file():
        model = beside
    samples = read_samples(inputs)
    if model:
        load_workload(model, inputs=samples[0])
    output.check([original, quantised, model, *samples])
    with pytorch_and_runner("Ranking layers", samples, device, setup, clean_up=clean_up) as (
        pytorch,
        runner,
    ):
        ranking = rank_layers(pytorch, runner, original, quantised, model)
    output.write(render(ranking, output.form, top))
