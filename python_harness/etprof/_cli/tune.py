"""`etprof tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._cli._accuracy import RandomInputs, with_thresholds
from etprof._cli._exports import MaxSize, Samples, pytorch_and_runner, read_samples
from etprof._cli._output import MODEL, Output, check_destination, with_output
from etprof._cli._running import CleanUp, OneDevice, Threads, finite, with_pytorch_setup
from etprof._cli._tune_language import Context, Text, TokenizerFile, tune_language
from etprof._devices.setup import Setup

if TYPE_CHECKING:
    from etprof._analysis.accuracy.thresholds import Thresholds


@with_pytorch_setup
@with_output(product=MODEL)
@with_thresholds
def command(
    export: Annotated[
        Path,
        typer.Argument(
            readable=False,
            help="A .pt2 or an ETRecord, which must be one you trust. With --text, also a "
            "language model's Hugging Face name or folder.",
        ),
    ],
    inputs: Samples = None,
    text: Text = None,
    tokenizer: TokenizerFile = None,
    context: Context = None,
    max_size: MaxSize = None,
    random_inputs: RandomInputs = False,
    device: OneDevice = None,
    threads: Threads = 0,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            callback=finite,
            help="The time for each comparison. Default: as in compare, and more for a slow model.",
        ),
    ] = None,
    clean_up: CleanUp = False,
    *,
    setup: Setup,
    output: Output,
    thresholds: "Thresholds",
) -> None:
    """Make an export faster and smaller, and check that its outputs stay right.

    Without a bound on accuracy it makes only exact rewrites. Any bound lets it quantise too.
    The model goes to ./EXPORT_tuned.pte, unless -o names a .pte file.

    Example: etprof tune model.pt2 --inputs inputs.npz -o fast.pte

    Example: etprof tune model.pt2 --inputs samples/ -o fast.pte --max-kl 0.05 --device android

    Example: etprof tune HuggingFaceTB/SmolLM2-135M-Instruct --text chats.txt --max-size 100MiB
    """
    if text:
        if inputs or random_inputs or time_limit is not None:
            raise EtprofError(
                "--inputs, --random-inputs and --time-limit do not go with --text. Leave them out."
            )
        tune_language(
            export,
            text,
            tokenizer,
            context,
            max_size=max_size,
            thresholds=thresholds,
            output=output,
            device=device,
            threads=threads,
            clean_up=clean_up,
            setup=setup,
        )
        return
    if tokenizer or context:
        raise EtprofError("--tokenizer and --context are for a language model. Give --text too.")

    from etprof._analysis.accuracy.metric import check_metric
    from etprof._commands.tune.files import Products
    from etprof._commands.tune.render import render
    from etprof._commands.tune.results import Goal
    from etprof._commands.tune.tuner import Tuner
    from etprof._pytorch.export_file import export_kind

    samples = read_samples(inputs)
    export_kind(export)
    if thresholds.metric:
        check_metric(thresholds.metric)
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
        goal = Goal(thresholds, max_size, random_inputs)
        tuning, tuned = Tuner(pytorch, runner, export, goal).tune()
        products.write(tuned, export, tuning.recipe)
    output.write(render(tuning, products, output.form))
    if tuning.fails:
        raise typer.Exit(1)
