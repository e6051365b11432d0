"""A language model's perplexity, and its divergence from another, as blocks and as JSON."""

from dataclasses import asdict
from pathlib import Path

from etprof._analysis.llm_quality import Interval, TextFigures, TextScore
from etprof._base.units import plural
from etprof._document.blocks import Block, Figure, Figures, Paragraph


def perplexity_figure(score: TextScore) -> Figure:
    return Figure("Perplexity", _number(score.perplexity), _range(score.perplexity_interval))


def what_was_scored(score: TextScore, text: Path | None = None) -> str:
    source = f" of {text.name}" if text else ""
    return (
        f"{plural(score.tokens, 'token')}{source} scored, in {plural(score.windows, 'window')} of "
        f"up to {score.window_tokens:,}."
    )


def comparison_blocks(score: TextScore) -> list[Block]:
    """For the second of two models, scored against the first."""
    against = score.against
    assert against
    top1, change = against.answers.top1_interval, against.perplexity_change_interval
    perplexities = f"{_number(against.reference_perplexity)} to {_number(score.perplexity)}"
    figures = [
        Figure("KL divergence", _number(against.kl, 3), _range(against.kl_interval, 3)),
        Figure("Same top token", f"{against.top1:.1%}", f"95%: {top1[0]:.1%} to {top1[1]:.1%}"),
        Figure(
            "Perplexity",
            f"{against.perplexity_change:+.1%}",
            f"from {perplexities}"
            + (f"; 95%: {change[0]:+.1%} to {change[1]:+.1%}" if change else ""),
        ),
    ]
    return [Figures(figures), Paragraph(what_was_scored(score), "muted")]


def comparison_sentence(score: TextScore) -> str:
    against = score.against
    assert against
    return (
        f"On the text, the KL divergence is {_number(against.kl, 3)}, the likeliest token is the "
        f"same {against.top1:.1%} of the time, and the perplexity changes by "
        f"{against.perplexity_change:+.1%}."
    )


def as_json(score: TextScore) -> dict[str, object]:
    return asdict(TextFigures.of(score))


def _number(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10**digits <= round(value) < 1e9 else f"{value:.{digits}g}"


def _range(interval: Interval | None, digits: int = 4) -> str:
    return "95%: " + " to ".join(_number(end, digits) for end in interval) if interval else ""
