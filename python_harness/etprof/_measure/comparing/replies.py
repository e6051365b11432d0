"""Comparing two language models by how fast they reply, and by what they predict."""

import random
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from etprof._analysis.verdicts.compare_samples import judge
from etprof._analysis.verdicts.results import Comparison, Replies
from etprof._analysis.verdicts.samples import Sample, Samples
from etprof._analysis.verdicts.significance import Rules
from etprof._base.errors import EtprofError
from etprof._devices.interface import Device
from etprof._measure.comparing.sizes import sizes
from etprof._measure.comparing.turns import take_turns
from etprof._measure.conditions import Conditions
from etprof._measure.generation import Generated, Generator
from etprof._measure.prompted import Prompted, with_same_lengths
from etprof._measure.scoring import score_text

#: In each process, after one that warms the model up.
_REPEATS = 2


def check_can_decode(side: Prompted) -> None:
    if side.request.tokens < 2:
        raise EtprofError(f"{side.model}: one new token gives no decode rate. Ask for 2 or more.")


def compare_replies(
    device: Device, sides: list[Prompted], rules: Rules, time_limit_s: float, scratch: Path
) -> tuple[Comparison, Conditions]:
    """Each model is timed in its own processes, which take turns.

    If the first side has a text, the second model is scored on it against the first.
    """
    sides = with_same_lengths(*sides)
    generators = [Generator(device, side.language_model, scratch) for side in sides]
    last: dict[int, Generated] = {}

    def run_pair() -> list[Sample]:
        for index in random.sample((0, 1), 2):
            last[index] = generators[index].measure(sides[index].request, _REPEATS)
        return [_sample(last[0]), _sample(last[1])]

    turns = take_turns(run_pair, rules, time_limit_s)
    before, after = (
        Samples(str(side.model), "model", each, figures=sizes(side, last[index].memory))
        for index, (side, each) in enumerate(zip(sides, (turns.before, turns.after), strict=True))
    )
    pairs = zip(last[0].tokens, last[1].tokens, strict=True)
    same = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    request = sides[0].request
    replies = Replies(len(request.prompt), request.tokens, request.depth, same)
    comparison = judge(before, after, rules, turns.ending)
    conditions, score = generators[0].conditions(), None
    # It comes last because it warms the device up.
    if text := sides[0].text:
        old, new = (side.language_model for side in sides)
        score = score_text(device, new, text, scratch, reference=old, threads=request.threads)
    return replace(comparison, replies=replies, text=score), conditions


def _sample(generated: Generated) -> Sample:
    """The best repeat, since other processes only ever add time."""
    decode = generated.decode_tokens_per_s
    assert decode is not None
    figures = {
        "decode_tokens_per_s": float(decode.max()),
        "prefill_tokens_per_s": float(generated.prefill_tokens_per_s.max()),
        "ttft_ns": float(generated.ttft_ns.min()),
        "load_ns": max(generated.load_ns, 1),
    }
    return Sample(
        1e9 / figures["decode_tokens_per_s"],
        runs=generated.times_ns.size,
        figures=figures,
        conditions={"thread counts": str(generated.threads)},
    )
