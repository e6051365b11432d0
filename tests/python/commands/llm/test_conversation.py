"""`etprof llm --prompt`: chat templates, end tokens, and encoder-decoder models."""

from pathlib import Path

import numpy as np
import pytest

from etprof import read
from support.in_process import run_etprof, unwrapped
from support.llms import QUICK, TOY, as_words, llm_json, toy_reply, write_tokenizer
from support.paths import MODELS
from support.tools import assert_refused

TEMPLATE = (
    "{{ bos_token }}{% for m in messages %} w{{ 7 if m.role == 'user' else 8 }} {{ m.content }}"
    "{% endfor %}{% if add_generation_prompt %} w9{% endif %}"
)


def say(prompt, *options, model=TOY):
    arguments = [model, *QUICK, "--prompt", prompt, "--tokenizer", ".", "--no-profile", *options]
    return llm_json(*arguments)["results"][0]


def test_a_reply_ends_at_its_end_token(runtime):
    write_tokenizer()
    whole = toy_reply([3, 9, 1], 20)
    end = whole.index(0)
    result = say("w3 w9 w1", "-n", 20, "--runtime", runtime)
    assert 1 < end < 19
    assert (result["text"], tuple(result["tokens"])) == (as_words(whole[:end]), whole[: end + 1])
    assert (result["ended"], result["generated_tokens"]) == (True, end + 1)
    shown = run_etprof("llm", TOY, *QUICK, "--prompt", "w3 w9 w1", "--tokenizer", ".").stdout
    assert f"Reply {result['text']} (The model ended it after {end} tokens.)" in unwrapped(shown)


def test_a_reply_that_is_cut_off_says_so():
    write_tokenizer()
    result = say("w3 w9 w1", "-n", 2)
    assert not result["ended"] and "Cut off at 2 tokens" in result["text_remark"]


def test_the_tokenizers_end_token_counts_and_a_plain_word_that_the_model_names_does_not():
    whole = toy_reply([3, 9, 1], 28)
    late = next(
        token for token in whole[whole.index(0) + 1 :] if token not in whole[: whole.index(0) + 1]
    )
    write_tokenizer(special=[late], eos_token={"content": f"w{late}"})
    assert tuple(say("w3 w9 w1", "-n", 28)["tokens"]) == whole[: whole.index(late) + 1]


def test_a_reply_of_only_the_end_token_has_no_decode_rate():
    write_tokenizer()
    result = say("w22")
    assert (result["tokens"], result["text"], result["decode_tokens_per_s"]) == ([0], "", None)
    assert "first token was its end token" in result["text_remark"]


def test_a_tokenizer_that_lacks_the_replys_ids_is_named_as_the_cause():
    write_tokenizer(size=3)
    result = say("w3 w3", "-n", 1)
    assert (result["tokens"], result["text"]) == ([12], "")
    assert "lacks 1 of the reply's 1 ids, such as 12. It has 4 tokens" in result["text_remark"]


@pytest.mark.parametrize(
    ("prompt", "options", "ids"),
    [
        ("w3", [], [22, 7, 3, 9]),
        ("w3", ["--system", "w4"], [22, 8, 4, 7, 3, 9]),
        ("w3", ["--no-chat"], [3]),
        ("w22 w3", [], [22, 3]),
        ("w22 w3", ["--chat"], [22, 7, 22, 3, 9]),
    ],
)
def test_the_chat_template_is_applied_unless_the_prompt_is_laid_out_already(prompt, options, ids):
    write_tokenizer(special=[22], chat_template=TEMPLATE, bos_token="w22")
    result = say(prompt, "-n", 1, *options)
    assert (result["prompt_tokens"], tuple(result["tokens"])) == (len(ids), toy_reply(ids, 1))


def test_the_tokenizer_that_tune_left_beside_the_model_is_found():
    Path("chat.pte").write_bytes(TOY.read_bytes())
    Path("chat.tokenizer").mkdir()
    write_tokenizer(folder=Path("chat.tokenizer"))
    [result] = llm_json("chat.pte", *QUICK, "--prompt", "w3", "-n", 1, "--no-profile")["results"]
    assert result["text"] == "w4"


def test_an_encoder_takes_the_prompt_with_an_end_token(runtime):
    write_tokenizer()
    options = [MODELS / "llm_text_encoder.pte", "--runtime", runtime, "-r", 2, "-n", 6]
    found = llm_json(*options, "--prompt", "w3 w9", "--tokenizer", ".")
    [result] = found["results"]
    assert (result["prompt_tokens"], tuple(result["tokens"])) == (3, toy_reply([5], 6, encoded=12))
    trace = read(found["trace"])
    tags = [trace.capture.contexts[index].tag for index in trace.runs.context]
    assert tags[:8] == ["encoder", "prefill", *["decode"] * 5, "probe"]


def test_an_encoder_of_features_takes_a_file_and_the_decoder_takes_the_prompt(runtime):
    model = MODELS / "llm_speech_encoder.pte"
    np.savez("speech.npz", input0=np.array([[1, 2, 3, 4]], np.float32))
    options = [model, "--runtime", runtime, "-r", 1, "-n", 5, "--no-profile"]
    [given] = llm_json(*options, "--inputs", "speech.npz", "--prompt-ids", "7,8")["results"]
    assert tuple(given["tokens"]) == toy_reply([5, 7, 8], 5, encoded=10)
    assert tuple(llm_json(*options)["results"][0]["tokens"]) == toy_reply([5], 5, encoded=4)
    np.savez("speech.npz", input0=np.ones((1, 5), np.float32))
    assert_refused(run_etprof("llm", *options, "--inputs", "speech.npz"), "takes float32[1,4]")
