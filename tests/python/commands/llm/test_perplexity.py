"""`etprof llm --text`."""

import json
import subprocess
from pathlib import Path

import pytest

from support.in_process import run_etprof, unwrapped
from support.llms import QUICK, TOY, llm_json, write_text, write_tokenizer
from support.paths import MODELS
from support.tools import assert_refused, torch_python

TEXT = ["--text", "text.txt", "--tokenizer", "tokenizer.json"]
BRIEFLY = [*QUICK, "-p", 2, "-n", 2, "--no-profile", *TEXT]


def test_it_is_what_executorchs_python_runtime_gives():
    """The export has the llama:: kernels, and returns only the last token's logits."""
    model = MODELS / "llama_custom.pte"
    write_tokenizer(96)
    ids = write_text(700, 96)
    Path("windows.json").write_text(json.dumps([ids[:512], ids[512:]]))
    peer = [
        torch_python(),
        Path(__file__).with_name("runtime_perplexity.py"),
        model,
        "windows.json",
    ]
    theirs = float(subprocess.run(peer, capture_output=True, check=True).stdout.split()[-1])
    for runtime in ("native", "java"):
        found = llm_json(model, *BRIEFLY, "--runtime", runtime)
        assert found["perplexity"] == pytest.approx(theirs, rel=1e-4)
    scored = found["scored_text"]
    assert (scored["tokens"], scored["windows"], scored["window_tokens"]) == (698, 2, 512)
    assert scored["perplexity_interval"][0] < theirs < scored["perplexity_interval"][1]


def test_the_terminal_gives_it_at_the_top_and_no_reply_to_the_random_prompt():
    write_tokenizer()
    write_text(41)
    shown = unwrapped(run_etprof("llm", TOY, *BRIEFLY, "--window", 10).stdout)
    assert "Perplexity" in shown[:200] and "Reply" not in shown
    assert "36 tokens of text.txt scored, in 4 windows of up to 10." in shown


@pytest.mark.parametrize(
    ("model", "size", "text", "options", "words"),
    [
        (TOY, 23, "w1", [], ["text.txt", "fewer than two tokens"]),
        (TOY, 23, "w1 other", [], ["the text text.txt has the id 23"]),
        (TOY, 9, "w1 w2", [], ["it has 10 tokens", "has 23"]),
        (TOY, 23, "w1 \udcff", [], ["text.txt", "not UTF-8"]),
        (TOY, 23, "w1 w2", ["--window", 33], ["past its context of 32"]),
        (TOY, 23, "w1 w2", ["-o", "text.txt"], ["overwrite"]),
        (TOY, 23, "w1 w2", ["--text", "absent.txt"], ["absent.txt", "No such file"]),
        (MODELS / "llm_text_encoder.pte", 23, "w1 w2", [], ["encoder-decoder", "no perplexity"]),
    ],
)
def test_what_cannot_be_scored_is_refused(model, size, text, options, words, monkeypatch):
    monkeypatch.setattr("etprof._commands.llm.run.run_requests", lambda *_: pytest.fail("it ran"))
    write_tokenizer(size)
    Path("text.txt").write_text(text, errors="surrogateescape")
    assert_refused(run_etprof("llm", model, *BRIEFLY, *options), *words)
