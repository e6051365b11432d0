"""Traces are judged by every run that was timed, and by what it ran on."""

from pathlib import Path

import pytest

from etprof import read
from support.in_process import run_etprof, unwrapped
from support.traces import load, op, run, write_trace
from support.uploads import MS, similarity_runs

S = 10**9
GATE = "--fail-above", 10


def trace(name, *runs, **options):
    return write_trace(Path(name), *runs, **options)


def said(*arguments):
    return unwrapped(run_etprof("compare", *arguments).stdout)


def similarity(**options):
    return [
        trace(str(rows), *similarity_runs(rows), slower_than_ns=3 * MS, **options)
        for rows in (64, 512)
    ]


def test_slow_run_captures_are_judged_by_all_their_runs(compare):
    def capture(name, usual_ms):
        usual = [run(op("mm", usual_ms * MS), fate="counted", sequence=1)] * 90
        return trace(name, *usual, *[run(op("mm", 30 * MS))] * 10, slower_than_ns=20 * MS)

    found = compare(capture("a", 1), capture("b", 9), *GATE)
    assert (found["verdict"], found["exit_code"]) == ("slower", 1)
    assert 1 + found["change"]["percent"] / 100 == pytest.approx(9, rel=1 / 32)


def test_runs_on_other_inputs_are_no_slowdown_and_no_pass(compare):
    found = compare(*similarity(), *GATE)
    assert (found["verdict"], found["exit_code"], found["inputs_differ"]) == ("unclear", 1, True)
    assert (found["before"]["runs"], found["after"]["runs"]) == (100, 100)
    assert found["unmatched_share"] == {"before": 0.9, "after": 0.9}
    assert {(row["inputs"], row["change"]["percent"]) for row in found["rows"]} == {
        ("[1024,64]", 0)
    }
    groups = {group["shapes"]: group["verdict"] for group in found["groups"]}
    assert groups == {"[64,64]": None, "[512,64]": None, "[1024,64]": "unclear"}
    text = said(*similarity(), *GATE)
    assert text.startswith("Cannot tell: most processes of the second side ran nothing that")
    assert "90.0% of those after had no counterpart on the other side: [64,64]; [512,64]" in text


def test_slow_runs_without_counts_get_no_verdict_and_say_why(compare):
    slow, other = similarity(first_release=True)
    for after in other, trace("slower", *[run(op("mm", 310 * MS))] * 4):
        found = compare(slow, after, *GATE)
        assert (found["verdict"], found["change"], found["rows"]) == ("unclear", None, [])
        assert (found["exit_code"], found["before"]["slow_only"]) == (1, True)
        text = said(slow, after)
        assert text.startswith("No verdict: only slow runs were kept, and the others were not")
        assert "%" not in text


def test_slow_runs_without_counts_are_left_out_of_a_folder(compare, folder):
    sides = [folder(name, [[op("add", MS + n)] for n in range(5)]) for name in "ab"]
    old = {"first_release": True, "slower_than_ns": 3 * MS, "capture_id": "old"}
    trace("b/old.etdump", *[run(op("add", 90 * MS))] * 4, **old)
    found = compare(*sides, *GATE)
    assert (found["verdict"], found["exit_code"], found["after"]["processes"]) == ("same", 0, 5)
    assert "are left out" in " ".join(found["notes"])


def test_a_side_whose_runs_fail_is_worse_however_fast_the_rest_are(compare):
    good = [run(op("add", MS), sequence=1)]
    failed = [run(error=18, fate=fate) for fate in ["dropped"] * 80 + ["kept"] * 10]
    sides = trace("a", *good * 100), trace("b", *good * 10, *failed), *GATE
    found = compare(*sides)
    assert (found["before"]["failed_runs"], found["after"]["failed_runs"]) == (0, 90)
    assert (found["exit_code"], found["verdict"]) == (1, "slower")
    assert "90 of 100 runs failed in b" in " ".join(found["notes"])
    assert said(*sides).startswith("Worse. All runs: failures went from 0.0% to 90.0% of the runs.")
    assert compare(*sides, "--pass-unclear")["exit_code"] == 1


def launches(name, runs=(), **facts):
    """A folder of twelve processes, with a trace of each."""
    Path(name).mkdir()
    for n in range(12):
        ids = {"capture_id": f"{name}{n}", "process_id": f"{name}{n}"}
        trace(f"{name}/{n}.etdump", *runs, **ids, **facts)
    return name


def watched(name):
    return launches(name, [run(op("add", MS), sequence=1)] * 150, reports_deaths=True)


def die(name, processes, reason, method="forward", **facts):
    """Add the reports that the next launches write, which hold no run."""
    [model] = read(f"{name}/0.etdump").capture.methods
    for n in processes:
        trace(
            f"{name}/death{n}.etdump",
            methods=[{"model": model.model, "fingerprint": model.fingerprint, "method": method}],
            deaths=[{"method": 0, "exit_reason": reason}],
            capture_id=f"death{n}",
            process_id=f"{name}{n}",
            **facts,
        )


@pytest.mark.parametrize("processes", [range(9), range(100, 130)], ids=["late", "at once"])
def test_processes_that_died_in_a_run_fail_a_gate_however_many_runs_they_had(compare, processes):
    sides = watched("a"), watched("b")
    die("b", processes, "crash_native")
    found = compare(*sides, *GATE)
    assert (found["verdict"], found["exit_code"]) == ("slower", 1)
    assert found["deaths"]["overall"][0]["after"]["failed"] == len(processes)
    text = said(*sides, *GATE)
    assert text.startswith("Worse. All runs: processes that died inside a run went from 0.0% to 7")
    assert "Gate FAILED: more processes die inside a run" in text
    assert compare(*reversed(sides), *GATE)["exit_code"] == 0


def test_a_few_deaths_leave_a_gate_unable_to_tell(compare):
    sides = watched("a"), watched("b")
    die("b", [0], "crash")
    assert "cannot tell: more processes may have died inside a run" in said(*sides, *GATE)
    assert compare(*sides, *GATE, "--pass-unclear")["exit_code"] == 0


@pytest.mark.parametrize(
    ("processes", "reason", "facts"),
    [
        (range(9), "user_requested", {}),
        (range(9), "crash", {"method": "encode"}),
        # At this rate, hardly any process that survives leaves a trace.
        (range(100, 130), "crash", {"sample_rate": 1e-4}),
    ],
)
def test_deaths_that_say_nothing_of_the_model_fail_no_gate(compare, processes, reason, facts):
    sides = watched("a"), watched("b")
    die("b", processes, reason, **facts)
    assert compare(*sides, *GATE)["exit_code"] == 0


def test_deaths_are_told_but_not_judged_if_only_one_side_reports_them(compare):
    sides = launches("a", [run(op("add", MS), sequence=1)] * 5), watched("b")
    die("b", range(9), "crash")
    found = compare(*sides, *GATE)
    assert (found["exit_code"], found["deaths"]) == (0, None)
    assert "9 of 12 processes died inside a run in b" in " ".join(found["notes"])


FINISHED = {"method": 0, "first_token_ns": S, "duration_ns": 2 * S}
FINISHED |= {"prompt_tokens": 20, "generated_tokens": 30}
FAILED = {"method": 0, "duration_ns": MS, "failed": True}


def test_replies_that_fail_before_their_prompt_is_counted_fail_a_gate(compare):
    before = launches("a", [load()], generations=[FINISHED] * 19 + [FAILED])
    cancelled = [{**FINISHED, "cancelled": True}] * 100
    after = launches("b", [load()], generations=[FINISHED] * 12 + [FAILED] * 8 + cancelled)
    assert compare(before, after, *GATE)["exit_code"] == 1
    assert "failures went from 5.0% to 40.0%" in said(before, after)
    assert compare(before, before, *GATE)["exit_code"] == 0


def test_a_gate_on_each_layer_cannot_pass_traces_that_have_no_layers(compare):
    side = launches("a", [run(overhead=MS, sequence=1)] * 4, level="runs")
    assert compare(side, side, *GATE)["exit_code"] == 0
    assert compare(side, side, *GATE, "--per-layer")["exit_code"] == 1
    assert "no row for --per-layer to judge" in said(side, side, *GATE, "--per-layer")


def test_a_process_in_which_every_run_failed_spoils_no_folder(compare, folder):
    side = folder("a", [[op("add", MS)]] * 2)
    trace("a/broken.etdump", run(error=18), run(error=18), capture_id="b")
    trace("a/idle.etdump", load(), capture_id="c")
    trace("a/other.etdump", run(op("add", MS), method="encode"), capture_id="d")
    found = compare(side, side, "--method", "forward")["after"]
    assert (found["processes"], found["failed_runs"]) == (2, 2)


@pytest.mark.parametrize(
    "lost",
    [{"uncounted_runs": 7}, {"dropped_runs": 7, "first_release": True}, {"dropped_generations": 7}],
)
def test_runs_that_no_count_holds_are_told(compare, lost):
    side = trace("a", run(op("add", MS)), **lost)
    assert "a lost 7 runs to the size limit" in " ".join(compare(side, side)["notes"])


def test_one_trace_a_side_passes_only_a_limit_above_the_floor(compare):
    side = trace("a", *[run(op("add", MS))] * 4)
    assert compare(side, side, "--fail-above", 40)["exit_code"] == 0
    assert run_etprof("compare", side, side, *GATE).returncode == 2
    found = compare(side, side, *GATE, "--pass-unclear")
    assert (found["exit_code"], found["gate"]["cannot_tell"]) == (0, True)


@pytest.mark.parametrize("first_release", [False, True])
def test_one_capture_that_was_spooled_six_times_is_one_process(compare, first_release):
    Path("spool").mkdir()
    for part in range(6):
        runs = [run(op("add", (part + 1) * MS), sequence=1 + 4 * part + n) for n in range(4)]
        ids = {"capture_id": str(part)} | ({} if first_release else {"process_id": "p"})
        trace(f"spool/{part}.etdump", *runs, first_release=first_release, **ids)
    found = compare("spool", "spool")
    assert (found["evidence"], found["after"]["samples_ns"]) == ("floor", [3.5 * MS])
    assert found["after"]["runs"] == 24
    assert "The 6 traces in spool come from one process" in " ".join(found["notes"])


def test_a_later_snapshot_of_a_capture_replaces_an_earlier_one(compare):
    Path("snapshots").mkdir()
    for name, count in ("a", 4), ("b", 9), ("c", 6):
        trace(f"snapshots/{name}.etdump", *[run(op("add", MS), sequence=1)] * count)
    assert compare("snapshots", "snapshots")["after"]["runs"] == 9


def test_other_inputs_are_pointed_out_and_their_rows_are_not_judged(compare):
    sides = [trace(str(n), *[run(op("mm", n * MS), shapes=((1, n),))] * 4) for n in (16, 256)]
    text = said(*sides, *GATE, "--per-layer")
    assert text.startswith("Slower, on other inputs: 16 times slower")
    assert "The inputs differ, which may explain a change: [1,16] before, [1,256] after." in text
    backwards = said(*reversed(sides), *GATE)
    assert "Gate FAILED, since it cannot tell: the second side ran on other inputs." in backwards
    row = compare(*sides)["by_name"]["matmul"]
    assert (row["verdict"], row["change"], row["added_ns"]) == ("other inputs", None, 240 * MS)


def test_rows_match_prompts_with_prompts_and_tokens_with_tokens(compare):
    def reply(name, prompt_ms, tokens):
        prompt = run(op("mm", prompt_ms * MS), tag="prompt", shapes=((1, 100),), sequence=1)
        return trace(
            name, *[prompt] * 3, *[run(op("mm", MS), tag="token", shapes=((1, 1),))] * tokens
        )

    found = compare(reply("a", 50, 40), reply("b", 200, 45), *GATE, "--per-layer")
    rows = {
        r["inputs"]: (r["change"]["percent"], r["fails"])
        for r in found["rows"]
        if r["kind"] == "matmul"
    }
    assert rows == {"prompt [1,100]": (pytest.approx(300), True), "token [1,1]": (0, False)}
    assert (found["groups"][0]["tag"], found["groups"][0]["verdict"]) == ("prompt", "slower")
    assert (found["verdict"], found["exit_code"], found["inputs_differ"]) == ("slower", 1, False)


def test_tags_that_only_one_side_has_are_no_difference(compare):
    plain = trace("a", *[run(op("mm", MS), shapes=((1, 8),))] * 4)
    tagged = trace("b", *[run(op("mm", 9 * MS), shapes=((1, 8),), tag="photo")] * 4)
    found = compare(plain, tagged)
    assert (found["inputs_differ"], found["by_name"]["matmul"]["verdict"]) == (False, "slower")


def test_a_median_that_one_run_tips_is_no_verdict(compare):
    def mixed(name, small, large):
        sizes = [1] * small + [20] * large
        return trace(name, *(run(op("mm", n * MS), shapes=((n,),), sequence=1) for n in sizes))

    assert compare(mixed("a", 21, 20), mixed("b", 20, 21))["verdict"] == "unclear"


def test_loads_and_the_90th_percentile_are_compared(compare):
    def process(name, load_ms, tail_ms):
        return trace(
            name, load(load_ms * MS), *(run(op("add", n * MS)) for n in [1] * 8 + [tail_ms] * 2)
        )

    sides = process("a", 5, 1), process("b", 50, 9)
    figures = {
        f["name"]: (f["before"], f["after"], f["verdict"]) for f in compare(*sides)["figures"]
    }
    assert figures == {"load_ns": (5 * MS, 50 * MS, "slower"), "p90_ns": (MS, 9 * MS, "slower")}
    assert "Load 5.00 ms 50.0 ms 10 times slower" in said(*sides)


def test_runtimes_that_differ_are_pointed_out(compare):
    sides = [trace(r, run(op("add", MS)), labels={"runtime": r}) for r in ("java", "native")]
    assert "different runtimes: java before, native after" in " ".join(compare(*sides)["notes"])


@pytest.mark.parametrize(
    ("prefill_s", "tokens", "decode_s", "failing"),
    [(1, 81, 4, []), (1, 21, 3, ["decode_tokens_per_s"]), (3, 21, 1, ["prefill_tokens_per_s"])],
)
def test_replies_are_judged_by_their_rates(compare, prefill_s, tokens, decode_s, failing):
    def replies(name, prefill_s, tokens, decode_s):
        times = {"first_token_ns": prefill_s * S, "duration_ns": (prefill_s + decode_s) * S}
        reply = {"method": 0, "prompt_tokens": 100, "generated_tokens": tokens, **times}
        return trace(name, load(), generations=[reply] * 3)

    sides = replies("a", 1, 21, 1), replies("b", prefill_s, tokens, decode_s)
    found = compare(*sides, "--fail-above", 40)
    assert (found["per"], found["before"]["median_ns"]) == ("token", 50 * MS)
    assert [figure["name"] for figure in found["figures"] if figure["fails"]] == failing
    assert found["exit_code"] == len(failing)
    text = said(*sides)
    assert "Before: 50.0 ms a token" in text
    assert ("20.0 tok/s 6.7 tok/s +200.0%" in text) == (decode_s == 3)
