"""`etprof llm`."""

import pytest

from etprof._jobs.generation import Generator, load_language_model, make_request
from support.paths import MODELS

PLAIN = MODELS / "llama_plain.pte"
TOY = MODELS / "llm_positions.pte"
QUICK = ["--runtime", "native", "--device", "host", "-r", 2]


def toy_reply(prompt, count):
    """The rule of tests/models/export_llm_forms.py."""
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(sum((n + 1) * (token + 1) for n, token in enumerate(tokens)) % 23)
    return tuple(tokens[len(prompt) :])


@pytest.mark.parametrize(
    "form", ["uncached", "uncached_static", "static", "positions", "two_methods", "embedding"]
)
def test_every_form_of_program_takes_a_long_prompt_at_a_depth(form, host, tmp_path):
    model = load_language_model(MODELS / f"llm_{form}.pte")
    generator = Generator(host, model, tmp_path)
    earlier = Generator(host, load_language_model(TOY), tmp_path).fill_steps(5)[0].prompt.split()
    request = make_request(model, prompt=10, tokens=6, depth=5)
    generated = generator.measure(request, repeats=2)
    assert generated.tokens == toy_reply([*map(int, earlier), *request.prompt], 6)
    assert generated.times_ns.shape == (2, 6)


def test_the_defaults_fit_a_small_context():
    model = load_language_model(TOY)
    sizes = [make_request(model, *given) for given in [(), (30,), (None, 30), (None, None, 28)]]
    assert [(len(r.prompt), r.tokens) for r in sizes] == [(16, 16), (30, 2), (2, 30), (2, 2)]
