"""`etprof llm`."""

import json
import re
from pathlib import Path

import pytest

from etprof import read
from etprof._measure.generation import Generator, Request, load_language_model, make_request
from support.formats import keys_in, stored_json
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.tools import assert_refused, torch_python

PLAIN = MODELS / "llama_plain.pte"
TOY = MODELS / "llm_positions.pte"
QUICK = ["--runtime", "native", "--device", "host", "-r", 2]


def llm_json(*arguments):
    result = run_etprof("llm", *arguments, "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def toy_reply(prompt, count):
    """The rule of tests/models/export_llm_forms.py."""
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(sum((n + 1) * (token + 1) for n, token in enumerate(tokens)) % 23)
    return tuple(tokens[len(prompt) :])


@pytest.fixture
def tokenizer():
    """Its words are w0 to w22. It has a byte-order mark, and would cut a prompt short."""
    model = {"type": "WordLevel", "vocab": {f"w{n}": n for n in range(24)}, "unk_token": "w23"}
    cut = {"max_length": 2, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    content = {"model": model, "pre_tokenizer": {"type": "Whitespace"}, "truncation": cut}
    Path("tokenizer.json").write_text(json.dumps(content), encoding="utf-8-sig")
    return "tokenizer.json"


@pytest.mark.parametrize("name", ["llama_plain", "llama_custom"])
def test_the_reply_is_executorchs_own(name, runtime):
    known = json.loads((MODELS / f"{name}.json").read_bytes())
    python = ["--python", torch_python()] if name == "llama_custom" else []
    options = ["--prompt-ids", known["prompt"], "-n", len(known["reply"]), "--no-profile", *python]
    found = llm_json(MODELS / f"{name}.pte", "--runtime", runtime, "-r", 2, *options)
    [result] = found["results"]
    assert result["tokens"] == known["reply"]
    assert (result["prompt_tokens"], result["generated_tokens"], result["depth"]) == (45, 16, 0)
    assert result["prefill_tokens_per_s"] >= 45e9 / result["ttft_ns"] * 0.999
    assert result["decode_tokens_per_s"] > 0 < result["load_ns"]
    assert result["memory"]["peak_bytes"] >= result["memory"]["loaded_bytes"] > 0
    assert (found["runtime"], found["trace"], list(Path().iterdir())) == (runtime, None, [])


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


def test_every_combination_is_a_result_and_prompts_are_seeded():
    lists = ["-p", "3,5", "-n", 1, "-n", 4, "--depth", "0", "--threads", "1,2,1", "--no-profile"]
    results = llm_json(TOY, *QUICK, *lists)["results"]
    keys = [(r["prompt_tokens"], len(r["tokens"]), r["threads"]) for r in results]
    assert keys == [(p, n, threads) for p in (3, 5) for n in (1, 4) for threads in (1, 2)]
    assert [r["decode_tokens_per_s"] is None for r in results[:4]] == [True, True, False, False]
    assert make_request(load_language_model(TOY), 3, 4) == Request((9, 10, 21), 4, 0, 0)
    assert tuple(results[2]["tokens"]) == toy_reply((9, 10, 21), 4)


def test_the_json_holds_all_that_version_1_did():
    found = llm_json(TOY, *QUICK, "-p", 3, "-n", 4, "--threads", 1, "--no-profile")
    stored = stored_json("llm/v1.json")
    assert keys_in(found["results"]) >= keys_in(stored["results"])
    assert all(found[key].keys() >= stored[key].keys() for key in ("device", "conditions"))
    assert found.keys() >= stored.keys()
    assert found["results"][0]["tokens"] == stored["results"][0]["tokens"]


def test_the_defaults_fit_a_small_context():
    model = load_language_model(TOY)
    sizes = [make_request(model, *given) for given in [(), (30,), (None, 30), (None, None, 28)]]
    assert [(len(r.prompt), r.tokens) for r in sizes] == [(16, 16), (30, 2), (2, 30), (2, 2)]


def test_the_trace_has_each_runs_phase_and_position(runtime):
    found = llm_json(TOY, "--runtime", runtime, "-r", 1, "-p", 6, "-n", 3, "-d", 2)
    trace = read(found["trace"])
    tags = [trace.capture.contexts[index].tag for index in trace.runs.context]
    runs = list(zip(tags, trace.runs.position.tolist(), strict=True))
    assert runs[:4] == [("prefill", 2), ("prefill", 6), ("decode", 8), ("decode", 9)]
    assert {tag for tag, _ in runs[4:]} == {"probe"}
    assert (runs[4][1], runs[-1][1]) == (0, 31)
    assert found["report"]["runs"] == len(runs)
    assert found["results"][0]["prefill_tokens_per_s_stddev"] is None


def test_the_table_has_the_rates_and_then_each_phase():
    result = run_etprof("llm", PLAIN, *QUICK, "-p", 8, "-n", 4, "--threads", 1)
    assert result.returncode == 0, result.stderr
    assert "KV cache, context 512, up to 31 tokens a call" in result.stdout
    rate = r"[\d,.]+ ± [\d,.]+"
    assert re.search(rf"^ +8 +4 +0 +1 +[\d.]+ [mµ]?s +{rate} +{rate} ", result.stdout, re.M)
    profiled = result.stdout.partition(
        "llama_plain-llm.etdump: a prompt of 8 at depth 0, on 1 thread"
    )[2]
    assert all(word in profiled.lower() for word in ("prefill", "decode", "attention"))


def test_a_text_prompt_gets_a_reply_that_stops_at_the_end_token(tokenizer):
    reply = toy_reply([3, 9, 1], 20)
    said = " ".join(f"w{token}" for token in reply[: reply.index(0)])
    assert said
    options = [*QUICK, "--prompt", "w3 w9 w1", "--tokenizer", tokenizer, "-n", 20, "--no-profile"]
    [result] = llm_json(TOY, *options)["results"]
    assert (result["text"], tuple(result["tokens"])) == (said, reply)
    assert unwrapped(run_etprof("llm", TOY, *options).stdout).endswith(f"Reply {said}")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([MODELS / "convnet_cpu.pte"], ["convnet_cpu.pte", "not a language model"]),
        ([TOY, "-p", 30, "-n", 3], ["past its context of 32"]),
        ([TOY, "--depth", "0,32"], ["a depth of 32", "past its context"]),
        ([MODELS / "llm_two_methods.pte", "-d", 26, "-p", 5, "-n", 1], ["padded to 8"]),
        ([TOY, "--prompt-ids", "1,23"], ["the id 23", "0 to 22"]),
        ([TOY, "--prompt-ids", ""], ["--prompt-ids"]),
        ([TOY, "-p", "4,x"], ["-p: 'x'"]),
        ([TOY, "-n", 0], ["-n: '0'"]),
        ([TOY, "-p", 3, "--prompt-ids", 1], ["Keep one"]),
        ([TOY, "--prompt", "w1"], ["needs --tokenizer"]),
        ([TOY, "--prompt", " ", "--tokenizer", "tokenizer.json"], ["no tokens"]),
        ([TOY, "--prompt", "other", "--tokenizer", "tokenizer.json"], ["the id 23"]),
        ([TOY, "--tokenizer", TOY], ["not a whole tokenizer.json"]),
        ([TOY, "--tokenizer", "absent.json"], ["absent.json", "No such file"]),
        ([TOY, "--tokenizer", "tokenizer.json", "-o", "tokenizer.json"], ["overwrite"]),
        ([TOY, "-p", list(range(1, 12)), "-n", list(range(1, 11))], ["110 combinations"]),
        ([TOY, "--trace", "t.etdump", "--no-profile"], ["--no-profile"]),
    ],
)
def test_bad_requests_are_refused_before_anything_runs(tokenizer, monkeypatch, arguments, words):
    monkeypatch.setattr("etprof._commands.llm.run.run_requests", lambda *_: pytest.fail("it ran"))
    assert_refused(run_etprof("llm", *arguments), *words)
