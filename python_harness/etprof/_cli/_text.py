"""The options with which a command scores a text with a language model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from etprof._cli._gate import percent
from etprof._measure.plan import MAX_TOKENS

PANEL = "Language models"


def llm_option(flag: str, metavar: str, meaning: str, **checks: Any) -> Any:
    """An option in the panel for language models. A path is checked when it is read."""
    return typer.Option(
        flag, metavar=metavar, help=meaning, readable=False, rich_help_panel=PANEL, **checks
    )


Text = Annotated[
    Path | None,
    llm_option(
        "--text",
        "FILE",
        "Measure how well a language model predicts this plain text. Needs a tokenizer.",
    ),
]
Window = Annotated[
    int | None,
    llm_option(
        "--window",
        "N",
        "Cut --text into windows of this many tokens. Default: the model's context.",
        min=2,
        max=MAX_TOKENS,
    ),
]
MaxPerplexityRise = Annotated[
    float | None,
    llm_option(
        "--max-perplexity-rise",
        "PERCENT",
        "Exit with 1 if the perplexity on --text rises by more than this.",
        parser=percent,
    ),
]
TokenizerFile = Annotated[
    Path | None,
    llm_option(
        "--tokenizer",
        "PATH",
        "A tokenizer.json, SentencePiece or tiktoken file, or a folder with one. "
        "Default: MODEL.tokenizer/, which tune writes.",
    ),
]
