"""Traces whose pooled numbers would mislead, and what a report says of them instead."""

import csv
import io
import json
import re

import pyarrow.parquet as pq
import pytest

from etprof import EtprofError, read
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS, TRACES
from support.tools import assert_refused
from support.traces import delegate, kernel, load, op, run, trace_bytes

OLD_PROMPTS = TRACES / "explain/prompt_and_decode.etdump.gz"
PROMPTS_MODEL = MODELS / "prompt_and_decode.pte"


@pytest.fixture
def report(rendered):
    return lambda *traces, **options: json.loads(rendered(*traces, form="json", **options))


def cold_starts(report):
    return [
        (f["group"], f["evidence"]) for f in report["findings"] if f["rule"] == "cold-first-run"
    ]


def test_prompts_and_single_tokens_have_medians_and_findings_of_their_own(report, rendered):
    def step(tokens, ns):
        return run(op("mm" if tokens > 1 else "add", ns), shapes=((1, tokens), (1,)))

    reply = [step(1, 10_000)] * 20
    trace = trace_bytes(step(100, 4_000_000), *reply, *[step(100, 1_000_000), *reply] * 4)
    found = report(trace)
    (profile,) = found["profiles"]
    keys = "tag", "shapes", "runs", "p50_ns", "p90_ns"
    assert [[group[key] for key in keys] for group in profile["groups"]] == [
        [None, [[1, 100], [1]], 5, 1_000_000, 1_000_000],
        [None, [[1, 1], [1]], 100, 10_000, 10_000],
    ]
    assert [group["operators"][0]["type"] for group in profile["groups"]] == ["mm", "add"]
    assert (profile["runs"], profile["steady_runs"]["count"]) == (105, 104)
    ((group, evidence),) = cold_starts(found)
    assert (group, "4.00 times the median of the other 4" in evidence) == (0, True)

    prompts, tokens = rendered(trace).split("\nGroup ")[1:]
    assert ("then median 1.00 ms" in prompts, "Median 10.0 µs" in tokens) == (True, True)
    assert ("add.out" in prompts, "mm.out" in tokens) == (False, False)


def test_an_old_trace_is_split_by_time_only_if_its_model_takes_inputs_of_several_sizes(report):
    found = report(OLD_PROMPTS, model=PROMPTS_MODEL)
    (profile,) = found["profiles"]
    assert [(group["runs"], group["shapes"]) for group in profile["groups"]] == [
        (5, None),
        (100, None),
    ]
    assert "by time alone" in profile["notes"][0]
    assert "4.16 times the median of the other 4" in cold_starts(found)[0][1]

    alone = report(OLD_PROMPTS)
    assert (len(alone["profiles"][0]["groups"]), cold_starts(alone)) == (1, [])
    assert "cannot say whether their inputs were larger" in alone["profiles"][0]["notes"][-1]


def test_a_slow_run_capture_says_how_often_runs_are_slow(report, rendered):
    fast, slow = run(op("add", 1000), fate="counted"), run(op("add", 9000))
    lost = run(op("add", 9000), fate="dropped"), run(op("add", 5), error=1, fate="counted")
    trace = trace_bytes(*[fast] * 195, *[slow] * 3, *lost, slower_than_ns=5000)
    text = unwrapped(rendered(trace))
    assert "Only runs slower than 5.00 µs were kept: 4 of the 200 that were timed (2%)." in text
    assert "With those that were not kept, 200 runs: median 1.00 µs" in text
    assert "1 run failed without being kept." in text
    timed = report(trace)["profiles"][0]["timed"]
    assert [timed[key] for key in ("runs", "slow_runs", "failed_runs", "dropped_runs")] == [
        200,
        4,
        1,
        1,
    ]

    old = trace_bytes(slow, slower_than_ns=5000, first_release=True)
    assert "does not count the rest" in unwrapped(rendered(old))
    assert report(old)["profiles"][0]["timed"] is None


def test_a_capture_in_which_no_run_was_slow_says_so(rendered):
    text = rendered(trace_bytes(*[run(op("add", 10), fate="counted")] * 9, slower_than_ns=99))
    assert ("0 of the 9 that were timed" in text, "No runs were captured" in text) == (True, False)


def test_a_slow_first_run_is_set_against_the_runs_that_were_only_counted(report):
    runs = run(op("add", 9_000_000)), *[run(op("add", 1_000_000), fate="counted")] * 9
    ((_, evidence),) = cold_starts(report(trace_bytes(*runs, slower_than_ns=5_000_000)))
    assert "9.00 times the median of the other 9" in evidence


def test_dropped_runs_are_charged_to_their_method(report):
    runs = run(op("add", 5), model="a.pte"), run(op("add", 5)), run(op("add", 5), fate="dropped")
    notes = [profile["notes"] for profile in report(trace_bytes(*runs))["profiles"]]
    assert notes == [[], ["The capture dropped 1 run of this method to stay within its size."]]


def test_the_first_load_is_told_from_later_ones(rendered):
    trace = trace_bytes(load(37_000_000), load(900_000), run(op("add", 5)))
    assert "Load 37.0 ms, 1 later load 900 µs; first run" in rendered(trace)
    assert "Program::load_method" in rendered(trace, details=True)


def test_a_method_that_only_returns_a_constant_gets_no_note(report):
    assert report(trace_bytes(run(overhead=50)))["profiles"][0]["notes"] == []


def test_a_vulkan_shader_has_a_readable_name_in_every_format(report, rendered):
    trace, name = TRACES / "backends/vulkan.etdump", "convolution (conv2d_float) #14"
    for form in ("table", "markdown", "html"):
        text = rendered(trace, form=form, details=True).replace("<wbr>", "")
        assert (name in text, "Vulkan: copy inputs" in text) == (True, True)
        shown = re.sub("<script.*</script>|<[^>]*>", "", text, flags=re.DOTALL)
        assert ("kernel_name" in shown, "ETVK" in shown) == (False, False)
    slices = rendered(trace, form="perfetto")
    assert (b"Vulkan: copy inputs" in slices, b"ETVK" in slices) == (True, False)
    types = {each["type"]: each["label"] for each in report(trace)["profiles"][0]["operators"]}
    assert types["ETVK_COPY_INPUTS"] == "Vulkan: copy inputs"
    events = read(trace).to_arrow().to_pydict()
    assert "conv2d_float" in events["name"][events["label"].index(name)]
    lines = csv.DictReader(io.StringIO(rendered(trace, form="csv")))
    for entries in (report(trace)["values"], lines):
        (shader,) = (entry for entry in entries if entry["label"] == name)
        assert json.loads(shader["name"])["kernel_name"] == "conv2d_float"
        assert (shader["unit"], float(shader["p50"])) == ("gpu_ns", 6e6)


def test_compare_and_fleet_show_a_backends_events_by_readable_names(tmp_path):
    trace, export = TRACES / "backends/vulkan.etdump", tmp_path / "export"
    rows = json.loads(run_etprof("compare", trace, trace, "--format", "json").stdout)["rows"]
    assert {row["kind"]: row["label"] for row in rows}["ETVK_EXECUTE"] == "Vulkan: execute"
    run_etprof("export", trace, "-o", export)
    for command in (("compare", trace, trace), ("fleet", export)):
        text = run_etprof(*command).stdout
        assert ("Vulkan: compute graph execute" in text, "ETVK" in text) == (True, False)
    events = pq.read_table(export / "events").to_pydict()
    assert events["label"][events["name"].index("ETVK_EXECUTE")] == "Vulkan: execute"


def test_report_compare_and_fleet_agree_on_what_is_an_operator_in_control_flow(rendered, tmp_path):
    trace, export = TRACES / "explain/choice.etdump", tmp_path / "export"
    lines = rendered(trace, top=0, details=True).partition("By operator type")[2].splitlines()
    in_report = [
        next(line for line in lines if name in line).endswith("outside")
        for name in ("(control flow: jump)", "(unnamed operator)")
    ]
    assert in_report == [False, True]
    run_etprof("export", trace, "-o", export)
    events = pq.read_table(export / "events").to_pydict()
    kinds = dict(zip(events["instruction_id"], events["kind"], strict=True))
    assert (kinds[3], kinds[4]) == ("framework", "unnamed")
    rows = json.loads(run_etprof("compare", trace, trace, "--format", "json").stdout)["rows"]
    assert "unnamed" in {row["kind"] for row in rows}


def test_the_model_names_an_operator_that_the_trace_does_not(report):
    trace, model = TRACES / "explain/choice.etdump", MODELS / "choice.pte"
    labels = [
        next(row["label"] for row in report(trace, **files)["rows"] if row["instruction_id"] == 4)
        for files in ({}, {"model": model})
    ]
    assert (labels[0], "::" in labels[1]) == ("(unnamed operator)", True)


def steps(softmax=1000):
    return delegate(kernel("Add (ND) #1", 5000)), op("softmax", softmax)


def test_a_chosen_run_ranks_operators_by_the_time_that_they_added(report, rendered):
    usual, large = run(*steps(), cpu_ns=6000), run(*steps(900_000), tag="large")
    trace = trace_bytes(
        run(*steps(99_000)), usual, large, large, run(*steps(4000), cpu_ns=9000), usual, usual
    )
    chosen = report(trace, run="slowest")["profiles"][0]["run"]
    assert (chosen["number"], chosen["usual_ns"], chosen["waited"]) == (5, 6000, False)
    assert [(row["label"], row["added_ns"]) for row in chosen["rows"]][:2] == [
        ("softmax.out", 3000),
        ("Add (ND) #1", 0),
    ]
    text = rendered(trace, run="5")
    assert "Run 5 took 9.00 µs, 3.00 µs more than the usual 6.00 µs.\nsoftmax.out at" in text
    assert "not preemption" in text
    assert "about the usual 905 µs" in rendered(trace, run="3")
    assert "the first run since" in rendered(trace, run="1")


@pytest.mark.parametrize(("threads", "doubt"), [(1, False), (4, True)])
def test_time_off_the_cpu_is_not_blamed_on_the_operator_that_it_struck(report, threads, doubt):
    runs = [run(*steps(ns), cpu_ns=5900, threads=threads) for ns in (1000, 1000, 1000, 80_000)]
    chosen = report(trace_bytes(*runs), run="4")["profiles"][0]["run"]
    assert (chosen["waited"], chosen["off_cpu_ns"]) == (True, 79_000)
    _, cause, operator = chosen["notes"]
    assert (cause.startswith("It was preempted"), "other threads" in cause) == (True, doubt)
    assert operator.startswith("That can happen in any operator")


def test_a_run_of_a_slow_run_capture_is_set_against_all_that_were_timed(report):
    slow = run(*steps(50_000)), run(delegate(kernel("Add (ND) #1", 70_000)), op("softmax", 1000))
    trace = trace_bytes(*[run(*steps(), fate="counted")] * 50, *slow, slower_than_ns=20_000)
    chosen = report(trace, run="1")["profiles"][0]["run"]
    assert chosen["usual_ns"] == pytest.approx(6000, rel=1 / 64)
    assert (chosen["rows"][0]["label"], chosen["rows"][0]["added_ns"]) == ("softmax.out", 49_000)


def test_a_run_that_is_not_there_is_refused(rendered):
    with pytest.raises(EtprofError, match="Choose one from 1 to 105"):
        rendered(OLD_PROMPTS, run="106")
    for typed in ("0", "-1", "fast", ""):
        assert_refused(run_etprof("report", OLD_PROMPTS, "--run", typed), "names no run")
    assert_refused(run_etprof("report", OLD_PROMPTS, "--run=1", "--format=csv"), "no place")
    assert run_etprof("report", OLD_PROMPTS, "--run", "Slowest").returncode == 0
