"""The options that bound accuracy, which are the same in every command that has them."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from etprof._base.errors import EtprofError
from etprof._cli._options import number_parser, option_group

if TYPE_CHECKING:
    from etprof._analysis.accuracy.thresholds import Thresholds

_PANEL = "Accuracy"


def _top1(text: str) -> float:
    value = number_parser(
        "%", lambda value: 0 <= value <= 100, "a percentage up to 100, such as 99"
    )(text)
    # A share of 0.99 that was read as a percentage would let nearly anything pass.
    if 0 < value <= 1 and "%" not in text:
        raise typer.BadParameter(
            f"this is a percentage. Write {100 * value:g}, or else {value:g}%."
        )
    return value


def _option(flag: str, metavar: str, meaning: str, parser: Any = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning, parser=parser, rich_help_panel=_PANEL)


MinSqnr = Annotated[
    float | None,
    _option(
        "--min-sqnr",
        "DB",
        "The least signal-to-noise ratio of each output, in every run.",
        number_parser("db", lambda value: -300 < value <= 300, "decibels up to 300, such as 25"),
    ),
]
MinTop1 = Annotated[
    float | None,
    _option(
        "--min-top1",
        "PERCENT",
        "For class scores: the least share of answers that must stay the same.",
        _top1,
    ),
]
MaxKl = Annotated[
    float | None,
    _option(
        "--max-kl",
        "NATS",
        "For class scores: the largest mean KL divergence from the reference.",
        number_parser("", lambda value: value >= 0, "a number of 0 or more, such as 0.01"),
    ),
]
MetricOption = Annotated[
    str | None,
    _option(
        "--metric",
        "FILE.py:FUNCTION",
        "Your own function(outputs, references, names) that returns a score. Higher is better.",
    ),
]
MinMetric = Annotated[
    float | None,
    _option(
        "--min-metric",
        "SCORE",
        "The least score that --metric may return.",
        number_parser("", lambda _: True, "a number, such as 0.95"),
    ),
]
RandomInputs = Annotated[
    bool,
    typer.Option(
        "--random-inputs",
        help="Real inputs look like noise, as a diffusion model's do, so accept such samples.",
        rich_help_panel=_PANEL,
    ),
]


def thresholds_of(
    min_sqnr: MinSqnr = None,
    min_top1: MinTop1 = None,
    max_kl: MaxKl = None,
    metric: MetricOption = None,
    min_metric: MinMetric = None,
) -> "Thresholds":
    from etprof._analysis.accuracy.metric import read_metric
    from etprof._analysis.accuracy.thresholds import Thresholds

    if min_metric is not None and metric is None:
        raise EtprofError("--min-metric needs a function. Add --metric FILE.py:FUNCTION.")
    return Thresholds(
        min_sqnr=min_sqnr,
        min_top1=min_top1,
        max_kl=max_kl,
        metric=None if metric is None else read_metric(metric),
        min_metric=min_metric,
    )


#: Gives a command all of these options, and their value as its argument `thresholds`.
with_thresholds = option_group("thresholds", thresholds_of)
