"""`etprof tune --text`, which tunes a language model."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._cli._output import Output, check_destination
from etprof._cli._text import llm_option
from etprof._devices.setup import Setup

if TYPE_CHECKING:
    from etprof._analysis.accuracy.thresholds import Thresholds

Text = Annotated[
    Path | None,
    llm_option(
        "--text",
        "FILE",
        "Tune a language model on this text, which should be like what your users write. "
        "A part of it is held out to check the result.",
    ),
]
TokenizerFile = Annotated[
    Path | None,
    llm_option(
        "--tokenizer",
        "FILE",
        "With --text: the tokenizer of a .pt2. Default: the one in the model's folder.",
    ),
]
Context = Annotated[
    int | None,
    llm_option(
        "--context",
        "TOKENS",
        "With --text: the most tokens that the KV cache holds. Default: 2048, or the "
        "model's limit if that is lower.",
        min=32,
        max=1 << 17,
    ),
]


def tune_language(
    source: Path,
    text: Path,
    tokenizer: Path | None,
    context: int | None,
    *,
    max_size: int | None,
    thresholds: "Thresholds",
    output: Output,
    device: str | None,
    threads: int,
    clean_up: bool,
    setup: Setup,
) -> None:
    from etprof._build.toolchain.torch_python import require_torch_python
    from etprof._commands.tune.language.render import render
    from etprof._commands.tune.language.results import Order
    from etprof._commands.tune.language.tuner import check_order, tune
    from etprof._devices.select import select_device, using
    from etprof._pytorch.link import PyTorch

    if replace(thresholds, max_kl=None, min_top1=None, min_top5=None):
        raise EtprofError(
            "With --text, a model is judged by its predictions. Give --max-kl or --min-top1, and "
            "no other bound."
        )
    # A model's name may have a dot, as Qwen2.5-0.5B does.
    name = source.stem if source.is_file() else source.resolve().name
    model = output.product or Path(f"{name}_tuned.pte")
    order = Order(source, text, model, tokenizer, context, max_size, thresholds, threads)
    check_order(order)
    for path in (model, output.path):
        check_destination(path, [source, text, tokenizer])
    python = require_torch_python(setup.python, "Tuning a model")
    with (
        using(select_device(device, setup), clean_up=clean_up) as chosen,
        closing(PyTorch(python)) as pytorch,
    ):
        tuning = tune(pytorch, chosen, order)
    output.write(render(tuning, output.form))
    if tuning.failures:
        raise typer.Exit(1)
