"""`etprof llm`."""

import json
import re
from pathlib import Path

import pytest

from etprof import read
from etprof._measure.generation import Generator, Request, load_language_model, make_request
from etprof._measure.requests import random_ids
from support.browser import opened
from support.formats import keys_in, stored_json
from support.in_process import run_etprof, unwrapped
from support.llms import FORMS, QUICK, TOY, llm_json, toy_reply, write_tokenizer
from support.paths import MODELS
from support.tools import assert_refused

PLAIN = MODELS / "llama_plain.pte"


@pytest.mark.parametrize("name", ["llama_plain", "llama_custom"])
def test_the_reply_is_executorchs_own(name, runtime, monkeypatch):
    monkeypatch.setenv("ETPROF_TORCH_PYTHON", "/no/such/python")
    known = json.loads((MODELS / f"{name}.json").read_bytes())
    options = ["--prompt-ids", known["prompt"], "-n", len(known["reply"]), "--no-profile"]
    found = llm_json(MODELS / f"{name}.pte", "--runtime", runtime, "-r", 2, *options)
    [result] = found["results"]
    assert result["tokens"] == known["reply"]
    assert (result["prompt_tokens"], result["generated_tokens"], result["depth"]) == (45, 16, 0)
    assert result["prefill_tokens_per_s"] >= 45e9 / result["ttft_ns"] * 0.999
    assert result["decode_tokens_per_s"] > 0 < result["load_ns"]
    assert result["memory"]["peak_bytes"] >= result["memory"]["loaded_bytes"] > 0
    assert (found["runtime"], found["trace"], list(Path().iterdir())) == (runtime, None, [])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_program_takes_a_long_prompt_at_a_depth(form, host, tmp_path):
    model = load_language_model(MODELS / f"llm_{form}.pte")
    generator = Generator(host, model, tmp_path)
    earlier = random_ids(model.llm, 5, "depth")
    request = make_request(model, prompt=10, tokens=6, depth=5)
    generated = generator.measure(request, repeats=2)
    assert generated.tokens == toy_reply([*earlier, *request.prompt], 6)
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


def test_a_wide_static_input_leaves_room_for_the_padding_of_its_last_step(host, tmp_path):
    """It takes exactly 4 tokens, and its cache has 32 places."""
    model = load_language_model(MODELS / "llm_wide.pte")
    generator = Generator(host, model, tmp_path)
    for request in make_request(model), make_request(model, 8), make_request(model, None, 9):
        assert len(request.prompt) + request.tokens - 2 + 4 == 32
        generated = generator.measure(request, repeats=1)
        assert generated.tokens == toy_reply(request.prompt, request.tokens)
    assert read(generator.profile(generated)).runs.position.max() == 28


def test_probes_follow_the_last_step_with_no_pause_between(host, tmp_path, monkeypatch):
    """Between two of a job's steps the runner writes files, which lets the caches go cold."""
    generator = Generator(host, load_language_model(TOY), tmp_path)
    measured = generator.measure(Request((1, 2), 3, 0, 1), repeats=1)
    jobs, run_job = [], host.run_job
    monkeypatch.setattr(host, "run_job", lambda job, *rest: jobs.append(job) or run_job(job, *rest))
    trace = read(generator.profile(measured))
    recorded = [line.split()[0] for line in jobs[0].rpartition("record ")[2].splitlines()[1:]]
    assert recorded[:2] == ["generate", "trace"]
    assert len(trace.runs) == 3 + 8 * 5


def test_the_terminal_has_the_rates_then_the_positions_then_each_phase():
    result = run_etprof("llm", PLAIN, *QUICK, "-p", 8, "-n", 4, "--depth", "0,2", "--threads", 1)
    assert result.returncode == 0, result.stderr
    rate = r"[\d,.]+ ± [\d,.]+"
    assert re.search(r"Decode\W+[\d,.]+ tok/s", "\n".join(result.stdout.splitlines()[:4]))
    assert re.search(rf"^ +8 +4 +2 +1 +{rate} +[\d.]+ [mµ]?s +{rate} ", result.stdout, re.M)
    answer, _, profiled = unwrapped(result.stdout).partition(
        "llama_plain-llm.etdump: a prompt of 8 at depth 0 on 1 thread"
    )
    assert "KV cache, context 512, up to 31 tokens a call" in answer
    assert "40 of them are probes: single steps" in answer
    assert all(word in profiled.lower() for word in ("prefill", "decode", "attention"))
    assert "so they differ from the rates of whole replies" in profiled


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_starts_with_the_rates_and_the_chart(browser, width):
    assert run_etprof("llm", PLAIN, *QUICK, "-p", 8, "-n", 4, "-o", "llm.html").returncode == 0
    with opened(browser, Path("llm.html").absolute()) as page:
        page.set_viewport_size({"width": width, "height": 800})
        rate = page.get_by_text(re.compile(r"^[\d,.]+ tok/s$")).first.bounding_box()
        assert rate["y"] + rate["height"] < 300 and rate["x"] + rate["width"] <= width
        charts = page.locator("section", has_text="A decode step's cost by position")
        assert charts.last.locator("canvas").bounding_box()["y"] < 700
        assert page.inner_text("body").count("A decode step's cost by position") == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([MODELS / "convnet_cpu.pte"], ["convnet_cpu.pte", "not a language model"]),
        ([TOY, "-p", 30, "-n", 3], ["past its context of 32"]),
        ([TOY, "--depth", "0,32"], ["a depth of 32", "past its context"]),
        ([MODELS / "llm_two_methods.pte", "-d", 26, "-p", 5, "-n", 1], ["padded to 8"]),
        ([MODELS / "llm_wide.pte", "-p", 16, "-n", 15], ["each padded to 4", "context of 32"]),
        ([MODELS / "llm_outside_cache.pte"], ["cannot call", "kv_forward takes other inputs"]),
        ([MODELS / "llm_text_encoder.pte", "-p", 9], ["at most 8 tokens"]),
        ([MODELS / "llm_text_encoder.pte", "--depth", 2], ["no depth"]),
        ([MODELS / "llm_speech_encoder.pte", "-p", 2], ["takes float32[1,4]"]),
        ([TOY, "--inputs", "features.npy"], ["--inputs", "only tokens"]),
        ([TOY, "--system", "w1"], ["without --prompt"]),
        ([TOY, "--prompt", "w1", "--chat", "--tokenizer", "."], ["--chat needs a chat template"]),
        ([TOY, "--window", 8], ["without --text"]),
        ([TOY, "--text", "tokenizer.json"], ["--text needs --tokenizer"]),
        ([TOY, "--prompt-ids", "1,23"], ["the id 23", "0 to 22"]),
        ([TOY, "--prompt-ids", ""], ["--prompt-ids"]),
        ([TOY, "-p", "4,x"], ["-p: 'x'"]),
        ([TOY, "-n", 0], ["-n: '0'"]),
        ([TOY, "-p", 3, "--prompt-ids", 1], ["Keep one"]),
        ([TOY, "--prompt", "w1"], ["needs --tokenizer"]),
        ([TOY, "--prompt", " ", "--tokenizer", "tokenizer.json"], ["no tokens"]),
        ([TOY, "--prompt", "other", "--tokenizer", "tokenizer.json"], ["the id 23"]),
        ([TOY, "--tokenizer", TOY], ["llm_positions.pte", "cannot be read as a tokenizer.json"]),
        ([TOY, "--tokenizer", "absent.json"], ["absent.json", "No such file"]),
        ([TOY, "--tokenizer", "tokenizer.json", "-o", "tokenizer.json"], ["overwrite"]),
        ([TOY, "-p", list(range(1, 12)), "-n", list(range(1, 11))], ["110 combinations"]),
        ([TOY, "--trace", "t.etdump", "--no-profile"], ["--no-profile"]),
    ],
)
def test_bad_requests_are_refused_before_anything_runs(monkeypatch, arguments, words):
    write_tokenizer()
    monkeypatch.setattr("etprof._commands.llm.run.run_requests", lambda *_: pytest.fail("it ran"))
    assert_refused(run_etprof("llm", *arguments), *words)
