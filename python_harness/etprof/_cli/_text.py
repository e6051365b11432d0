"""The options with which a command scores a text with a language model."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._cli._gate import percent
from etprof._measure.plan import MAX_TOKENS

PANEL = "Language models"

Text = Annotated[
    Path | None,
    typer.Option(
        "--text",
        metavar="FILE",
        readable=False,
        help="Measure how well a language model predicts this plain text. Needs a tokenizer.",
        rich_help_panel=PANEL,
    ),
]
Window = Annotated[
    int | None,
    typer.Option(
        "--window",
        metavar="N",
        min=2,
        max=MAX_TOKENS,
        help="Cut --text into windows of this many tokens. Default: the model's context.",
        rich_help_panel=PANEL,
    ),
]
MaxPerplexityRise = Annotated[
    float | None,
    typer.Option(
        "--max-perplexity-rise",
        metavar="PERCENT",
        parser=percent,
        help="Exit with 1 if the perplexity on --text rises by more than this.",
        rich_help_panel=PANEL,
    ),
]
TokenizerFile = Annotated[
    Path | None,
    typer.Option(
        "--tokenizer",
        metavar="PATH",
        readable=False,
        help="A tokenizer.json, SentencePiece or tiktoken file, or a folder with one. "
        "Default: MODEL.tokenizer/, which tune writes.",
        rich_help_panel=PANEL,
    ),
]
