"""`etprof tune`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._cli._exports import Samples, pytorch_and_runner, read_samples
from etprof._cli._output import MODEL, Output, check_destination, with_output
from etprof._cli._running import CleanUp, OneDevice, Threads, finite, with_setup
from etprof._devices.setup import Setup


@with_setup
@with_output(product=MODEL)
def command(
    export: Annotated[
        Path,
        typer.Argument(readable=False, help="A .pt2 or an ETRecord. It must be one you trust."),
    ],
    inputs: Samples,
    min_sqnr: Annotated[
        float | None,
        typer.Option(
            metavar="DB",
            min=0,
            max=300,
            callback=finite,
            help="Allow quantisation, as long as every output keeps this SQNR.",
        ),
    ] = None,
    device: OneDevice = None,
    threads: Threads = 0,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            callback=finite,
            help="For each comparison. Default: as in compare, and more for a slow model.",
        ),
    ] = None,
    clean_up: CleanUp = False,
    *,
    setup: Setup,
    output: Output,
) -> None:
    """Rewrite an export, and keep each step that is measured to be faster and still right.

    The model goes to ./EXPORT_tuned.pte, unless -o names a .pte file.

    Example: etprof tune model.pt2 --inputs inputs.npz -o fast.pte

    Example: etprof tune model.pt2 --inputs samples/ -o fast.pte --min-sqnr 25 --device android
    """
    from etprof._commands.tune.files import Products
    from etprof._commands.tune.render import render
    from etprof._commands.tune.tuner import Tuner
    from etprof._pytorch.export_file import export_kind

    export_kind(export)
    samples = read_samples(inputs)
    products = Products(output.product or Path(f"{export.stem}_tuned.pte"))
    for path in (products.model, products.etrecord, products.script, output.path):
        check_destination(path, [export, *samples])
    with pytorch_and_runner(
        "Tuning a model",
        samples,
        device,
        setup,
        clean_up=clean_up,
        threads=threads,
        time_limit_s=time_limit,
    ) as (pytorch, runner):
        tuning, tuned = Tuner(pytorch, runner, export, min_sqnr).tune()
        products.write(tuned, export, tuning.recipe)
    output.write(render(tuning, products, output.form))
    if tuning.misses_bound:
        raise typer.Exit(1)
