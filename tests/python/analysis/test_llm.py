"""How a language model is called, the views of a generation, and the findings for one."""

import json
from dataclasses import replace
from functools import cache

import pytest

from etprof import EtprofError
from etprof._analysis.llm_steps import read_steps
from etprof._model.llm import read_llm
from etprof._model.program import read_program
from support.browser import opened
from support.explaining import profile_of
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.traces import delegate, kernel, op, run, trace_bytes, write_trace

US = 1000
FLOAT = "Fully Connected (NC, F32) GEMM"
LLM_RULES = {
    "whole-cache-attention", "context-above-use", "float-llm-weights", "prompt-token-by-token",
}  # fmt: skip


@cache
def program(name):
    return read_program(MODELS / f"{name}.pte")


def call(name, tokens, attention_us=10, **facts):
    """A run of this model in which each event takes 10 µs, and each softmax or SDPA as given."""
    steps = []
    for step in program(name).methods["forward"].instructions:
        if step.graph:
            nodes = [node.name for node in step.graph.nodes]
            times = [attention_us if node == "Softmax" else 10 for node in nodes]
            names = [f"{n} (NC, F32) #{nodes[: at + 1].count(n)}" for at, n in enumerate(nodes)]
            steps.append(
                delegate(*(kernel(n, us * US) for n, us in zip(names, times, strict=True)))
            )
        else:
            operator = step.name.partition("::")[2]
            steps.append(op(operator, (attention_us if "sdpa" in operator else 10) * US))
    shapes = (1, tokens), (1,)
    return run(*steps, shapes=shapes, fingerprint=program(name).fingerprint, **facts)


def generation(name, prompt=(20,), steps=10, start=0, **facts):
    """With stated positions. Attention takes 1 µs longer at each position."""
    runs, position = [], start
    for tokens in (*prompt, *[1] * steps):
        tag = "prefill" if len(runs) < len(prompt) else "decode"
        runs.append(call(name, tokens, 10 + position, tag=tag, position=position, **facts))
        position += tokens
    return runs


@pytest.fixture
def report(tmp_path):
    def of(name, runs, *options, **facts):
        trace = write_trace(tmp_path / "llm.etdump", *runs, **facts)
        model = ["--model", MODELS / f"{name}.pte"] if name else []
        result = run_etprof("report", trace, *model, *(options or ("--format", "json")))
        assert result.returncode == 0, result.stderr
        return result.stdout if options else json.loads(result.stdout)

    return of


@pytest.fixture
def found(report):
    """The findings by rule. Of several groups', the one with the most runs wins."""

    def of(name, runs):
        document = report(name, runs)
        groups = document["profiles"][0]["groups"]
        findings = sorted(document["findings"], key=lambda f: groups[f["group"]]["runs"])
        return {finding["rule"]: finding for finding in findings}

    return of


def test_the_conventions_of_an_export():
    llm = read_llm(program("llama_plain"))
    assert (llm.prefill, llm.decode, llm.embedding) == ("forward", "forward", None)
    assert (llm.cached, llm.dynamic, llm.position_per_token) == (True, True, False)
    assert (llm.tokens_per_call, llm.context, llm.vocabulary) == (31, 512, 96)
    static = read_llm(program("llama_static"))
    assert (static.tokens_per_call, static.dynamic, static.context) == (1, False, 64)
    uncached = read_llm(program("decoder_faulty"))
    assert (uncached.cached, uncached.context, uncached.vocabulary) == (False, 64, 1000)


def test_methods_for_the_prompt_and_the_step():
    whole = program("llama_plain")
    methods = {"prefill": whole.methods["forward"]}
    methods["decode"] = program("llama_static").methods["forward"]
    llm = read_llm(replace(whole, methods=methods))
    assert (llm.prefill, llm.decode, llm.tokens_per_call, llm.context) == (
        "prefill", "decode", 31, None,
    )  # fmt: skip


@pytest.mark.parametrize("name", ["add", "lookup", "encoder_xnnpack", "dtypes", "scalars"])
def test_other_models_are_no_llms(name):
    with pytest.raises(EtprofError, match="not a language model"):
        read_llm(program(name))


def positions(*runs, **facts):
    shaped = [run(overhead=5, shapes=((1, n), (1,)), fate=fate) for n, fate in runs]
    return read_steps(profile_of(trace_bytes(*shaped, **facts)), None).position.tolist()


def test_positions_are_counted_where_nobody_states_them():
    kept, lost = "kept", "dropped"
    reply = [(8, kept), (4, kept), (1, kept), (1, lost), (1, lost), (1, kept)]
    assert positions(*reply, *reply) == [0, 8, 12, 15] * 2
    # The gap may now hold a prompt, so what follows it is unknown until the next one.
    assert positions(*reply, (8, lost), (1, kept), (5, kept), (1, kept)) == [0, 8, 12, -1, -1, 0, 5]
    assert positions((1, kept), (1, kept), (5, kept), (1, kept)) == [-1, -1, 0, 5]


def test_prefill_and_decode_are_told_apart_with_their_blocks_summed(report):
    document = report("llama_custom", generation("llama_custom", prompt=(31, 9), steps=6))
    (profile,) = document["profiles"]
    prefill, decode = profile["llm"]["phases"]
    # The first run of all is left out.
    assert [(p["name"], p["runs"], p["tokens"]) for p in (prefill, decode)] == [
        ("prefill", 1, 9),
        ("decode", 6, 6),
    ]
    attention = sum(2 * (10 + position) * US for position in range(40, 46))
    assert decode["kinds"]["custom_sdpa"] == attention
    assert sum(decode["kinds"].values()) == decode["total_ns"]
    layers = {layer["name"]: layer for layer in decode["layers"]}
    assert layers["layers.*.attention.SDPA"]["total_ns"] == attention + 6 * 2 * 2 * 10 * US
    assert layers["layers.*.feed_forward.w1"]["total_ns"] == 6 * 2 * 10 * US
    assert sum(layer["self_ns"] for layer in decode["layers"]) == decode["total_ns"]
    assert not any(".0" in name for name in layers)
    assert profile["llm"]["copies"]["layers.*.attention"] == 2


def test_a_steps_cost_by_position_includes_probes_which_no_phase_does(report):
    probes = [call("llama_custom", 1, 10 + at, tag="probe", position=at) for at in (200, 500)]
    llm = report("llama_custom", [*generation("llama_custom", steps=1), *probes])["profiles"][0][
        "llm"
    ]
    assert llm["phases"][1]["runs"] == 1
    costs = {point["position"]: point["kinds"]["custom_sdpa"] for point in llm["by_position"]}
    assert costs == {at: 2 * (10 + at) * US for at in (20, 200, 500)}
    assert all(sum(p["kinds"].values()) == p["p50_ns"] for p in llm["by_position"])


def test_an_apps_untagged_trace_has_the_views_without_a_model(report):
    runs = [replace(each, tag="", position=-1) for each in generation("llama_custom")]
    text = unwrapped(report(None, runs, "--format", "table"))
    assert "Prefill and decode by kind of operator" in text
    assert "counted from the start of each prompt" in text
    assert [p["position"] for p in report(None, runs)["profiles"][0]["llm"]["by_position"]] == [
        *range(20, 30)
    ]
    others = [run(op("add", 5), shapes=((1, n, 8),)) for n in (5, 1, 1)]
    assert report(None, others)["profiles"][0]["llm"] is None


def test_replies_are_summed_up(report):
    reply = {"method": 0, "duration_ns": 1_100_000_000, "first_token_ns": 100_000_000}
    reply |= {"prompt_tokens": 50, "generated_tokens": 21}
    facts = {"generations": [reply, reply | {"failed": True}]}
    assert report(None, [run(overhead=5)], **facts)["profiles"][0]["replies"] == [
        {"tag": None, "count": 2, "failed": 1, "ttft_ns": 100_000_000}
        | {"prefill_tokens_per_s": 500, "decode_tokens_per_s": 20}
    ]
    assert "100 ms 500 20.0" in unwrapped(report(None, [run(overhead=5)], "--top", 5, **facts))


def test_the_page_charts_the_step(report, browser, tmp_path):
    report("llama_custom", generation("llama_custom"), "-o", tmp_path / "llm.html")
    with opened(browser, tmp_path / "llm.html") as page:
        panel = page.locator("section", has_text="A decode step's cost by position").last
        assert panel.locator("canvas").count() == 1
        assert "layers.*.attention" in page.inner_text("body")


def test_a_good_export_has_no_finding_for_llms(found):
    assert not LLM_RULES & set(found("llama_quantised", generation("llama_quantised")))


def test_attention_over_the_whole_cache_comes_first_and_alone(found, explained):
    profile, explanation = explained("llama_plain", "llama_plain", "llama_plain")
    first, *rest = (f for f in explanation.findings if f.rule != "preempted")
    assert first.rule == "whole-cache-attention"
    assert "use_sdpa_with_kv_cache" in first.change
    assert not {"decomposed-attention", "needless-expand"} & {finding.rule for finding in rest}
    origins = [explanation.origins[row] for row in first.rows if profile.rows[row].does_work]
    assert {"index_put", "expand", "softmax", "where", "matmul"} <= {o.kind for o in origins}
    assert all(".attention" in origin.layer for origin in origins)
    assert "Fully Connected" not in {origin.operator for origin in origins}
    assert "whole-cache-attention" not in found("llama_custom", generation("llama_custom"))


def test_a_static_exports_other_layers_are_not_blamed_on_the_cache(explained):
    """Its context is as long as its feed-forward layer is wide, and its partitions are large."""
    profile, explanation = explained(trace_bytes(call("llama_static", 1)), *["llama_static"] * 2)
    (finding,) = (f for f in explanation.findings if f.rule == "whole-cache-attention")
    layers = {explanation.origins[row].layer for row in finding.rows if profile.rows[row].does_work}
    assert "layers.0.attention.SDPA" in layers
    assert not any("feed_forward" in layer for layer in layers if layer)


def test_the_trace_alone_shows_attention_over_the_cache(explained):
    alone, known = (
        {finding.rule: finding for finding in explained("llama_plain", model)[1].findings}
        for model in (None, "llama_plain")
    )
    assert "decomposed-attention" not in alone
    assert alone["whole-cache-attention"].rows == known["whole-cache-attention"].rows


def test_a_context_far_above_its_use(found):
    probe = call("llama_custom", 1, tag="probe", position=500)
    finding = found("llama_custom", [*generation("llama_custom"), probe])["context-above-use"]
    assert finding["sentence"].endswith(
        "room for 512 tokens, and the prompt and its reply reached 30. "
        "Only the probes for the chart went further, to position 500."
    )
    alone = found("llama_custom", generation("llama_custom"))["context-above-use"]
    assert "room for 512 tokens, and these runs reached 30." in alone["sentence"]
    caches = 2 * 2 * (512 * 2 * 8 * 4)
    assert finding["at_stake_bytes"] == pytest.approx(caches * (1 - 30 / 512), rel=0.1)
    assert finding["at_stake_ms"] == 0  # the fused operator stops at the position
    assert found("llama_plain", generation("llama_plain"))["context-above-use"]["at_stake_ms"] > 0
    assert "context-above-use" not in found("llama_custom", generation("llama_custom", start=100))


def test_float_weights_and_embeddings(found):
    findings = found("llama_custom", generation("llama_custom"))
    finding = findings["float-llm-weights"]
    linear = 2 * (2 * 32 * 32 + 2 * 16 * 32 + 3 * 32 * 64) + 96 * 32
    assert finding["at_stake_bytes"] == 4 * (linear + 96 * 32)
    assert finding["at_stake_ms"] == pytest.approx(15 * 0.01)
    assert "8da4w" in finding["change"] and "embedding_quantize" in finding["change"]
    assert "perplexity by a third" in finding["change"]
    assert all(words in finding["change"] for words in ("etprof tune", "etprof compare", "--text"))
    assert "float-arithmetic" not in findings


def test_a_prompt_fed_token_by_token(found):
    rule = "prompt-token-by-token"
    single = generation("llama_custom", prompt=[1] * 12, steps=2)
    assert "in one call" in found("llama_custom", single)[rule]["change"]
    untagged = [replace(each, tag="") for each in single]
    assert rule in found("llama_custom", untagged)
    static = [call("llama_static", 1, sequence=50 + n) for n in range(10)]
    assert "enable_dynamic_shape" in found("llama_static", static)[rule]["change"]

    assert rule not in found("llama_custom", generation("llama_custom", prompt=(31, 1)))
    # Profiling began in the middle of a reply.
    steps = [call("llama_custom", 1, sequence=50 + n) for n in range(10)]
    assert rule not in found("llama_custom", steps)
