"""How fast a language model's replies came."""

from collections.abc import Sequence
from dataclasses import dataclass

from etprof._analysis.stats import median
from etprof._trace import Generation


@dataclass(frozen=True)
class Speed:
    """Each is None if it is unknown."""

    ttft_ns: float | None  #: the time to the first token
    prefill_tokens_per_s: float | None
    #: Of the tokens after the first. Pieces of text stand for tokens that the app did not count.
    decode_tokens_per_s: float | None


@dataclass(frozen=True)
class TaggedReplies:
    tag: str
    count: int
    failed: int
    usual: Speed


def speed_of(generation: Generation) -> Speed:
    first = generation.first_token_ns
    prompt_ns = generation.prompt_ns if generation.prompt_ns > 0 else first
    tokens = generation.pieces if generation.generated_tokens < 0 else generation.generated_tokens
    return Speed(
        first if first >= 0 else None,
        _rate(generation.prompt_tokens, prompt_ns),
        _rate(tokens - 1, generation.duration_ns - first) if first >= 0 else None,
    )


def usual_speed(generations: Sequence[Generation]) -> Speed:
    """The median of each figure, over the replies that finished."""
    speeds = [vars(speed_of(each)) for each in generations if not (each.failed or each.cancelled)]

    def usual(figure: str) -> float | None:
        known = [speed[figure] for speed in speeds if speed[figure] is not None]
        return median(known) if known else None

    return Speed(*map(usual, ("ttft_ns", "prefill_tokens_per_s", "decode_tokens_per_s")))


def replies_by_tag(generations: Sequence[Generation]) -> list[TaggedReplies]:
    tagged: dict[str, list[Generation]] = {}
    for each in generations:
        tagged.setdefault(each.tag, []).append(each)
    return [
        TaggedReplies(tag, len(replies), sum(each.failed for each in replies), usual_speed(replies))
        for tag, replies in tagged.items()
    ]


def _rate(tokens: int, ns: int) -> float | None:
    return 1e9 * tokens / ns if tokens > 0 and ns > 0 else None
