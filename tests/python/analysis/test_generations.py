"""The rates of a language model's replies."""

from dataclasses import replace

import pytest

from etprof._analysis.times.generations import Speed, speed_of, usual_speed
from etprof._trace import Generation

S = 10**9
REPLY = Generation(duration_ns=3 * S, first_token_ns=S, prompt_tokens=200, generated_tokens=41)


@pytest.mark.parametrize(
    ("facts", "speed"),
    [
        ({}, (S, 200, 20)),
        ({"prompt_ns": S // 2, "pieces": 5}, (S, 400, 20)),
        ({"prompt_tokens": -1, "generated_tokens": -1, "pieces": 11}, (S, None, 5)),
        ({"generated_tokens": 1}, (S, 200, None)),
        ({"first_token_ns": -1}, (None, None, None)),
        ({"duration_ns": S}, (S, 200, None)),
    ],
)
def test_what_is_unknown_gives_no_rate(facts, speed):
    assert speed_of(replace(REPLY, **facts)) == Speed(*speed)


def test_failed_replies_do_not_count():
    failed = replace(REPLY, duration_ns=99 * S, failed=True)
    assert usual_speed([REPLY, failed, failed]) == speed_of(REPLY)
    assert usual_speed([failed]) == Speed(None, None, None)
