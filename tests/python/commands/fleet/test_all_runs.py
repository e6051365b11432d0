"""Fleets are judged by every run that was timed, and by what it ran on."""

import json

import pytest

from support.formats import assert_contains, stored_json
from support.in_process import run_etprof, unwrapped
from support.paths import ROOT
from support.traces import load, op, run
from support.uploads import MS, similarity_runs

S = 10**9


def test_a_slow_run_capture_is_ranked_by_all_its_runs(upload, fleet, out):
    for device, rows in ("Small", 64), ("Large", 512):
        upload(device, *similarity_runs(rows), slower_than_ns=3 * MS)
    (section,) = fleet().sections
    large, small = section.groups
    assert (large.label, section.baseline, large.cause) == ("Large", "Small", "its inputs")
    assert large.all_p50_ns / small.all_p50_ns == pytest.approx(84, rel=1 / 32)
    assert (small.all_runs, small.runs, small.slow_share, large.slow_share) == (100, 10, 0.1, 1)
    assert small.p50_ns > large.p50_ns  # these are of the kept runs, as they always were
    assert "The inputs differ from the baseline's in: Large" in unwrapped(
        run_etprof("fleet", out).stdout
    )
    by_shapes = {g.label: g.all_runs for g in fleet("shapes").sections[0].groups}
    assert list(by_shapes.items()) == [("[1024,64]", 20), ("[512,64]", 90), ("[64,64]", 90)]


def test_slow_runs_of_the_first_release_rank_no_group(upload, fleet, out):
    for device, rows in ("Small", 64), ("Large", 512):
        upload(device, *similarity_runs(rows), slower_than_ns=3 * MS, first_release=True)
    (section,) = fleet().sections
    assert section.baseline is None
    facts = [(g.label, g.all_runs, g.all_p50_ns, g.gap, g.cause) for g in section.groups]
    assert facts == [("Large", None, None, None, None), ("Small", None, None, None, None)]
    assert run_etprof("fleet", out).stdout.count("not ranked") == 2


def test_where_usual_runs_are_alike_the_slow_runs_decide(upload, fleet):
    def runs(usual_ns, slow_ms, slow_runs):
        usual = [run(op("mm", usual_ns), fate="counted")] * 90
        return usual + [run(op("relu", MS), op("mm", slow_ms * MS))] * slow_runs

    upload("Rarely", *runs(9000, 5, 2), slower_than_ns=MS)
    upload("Often", *runs(7000, 5, 9), slower_than_ns=MS)
    upload("Badly", *runs(5000, 90, 2), slower_than_ns=MS)
    groups = fleet().sections[0].groups
    assert [(group.label, group.cause) for group in groups] == [
        ("Badly", "mm.out @1, in slow runs"),
        ("Often", "more slow runs"),
        ("Rarely", None),
    ]
    assert (groups[0].gap.extra_ns, groups[0].gap.slow_runs_only) == (85 * MS, True)


def test_a_gap_sets_like_against_like(upload, fleet):
    def runs(softmax, prompts):
        prompt = run(op("mm", 50 * MS), op("softmax", softmax), tag="prompt")
        return [prompt] * prompts + [run(op("mm", MS), op("softmax", softmax), tag="token")] * 20

    upload("Fast", *runs(MS, prompts=15))
    upload("Slow", *runs(4 * MS, prompts=1))
    slow, _ = fleet().sections[0].groups
    assert (slow.gap.extra_ns, slow.cause) == (pytest.approx(3 * MS), "softmax.out @1")
    prompt, token = fleet("tag").sections[0].groups
    assert (prompt.key, prompt.runs, token.runs) == ({"tag": "prompt"}, 16, 40)
    assert (prompt.cause, prompt.gap.same_inputs) == ("mm.out @0", False)


def test_a_gap_in_rare_inputs_is_not_called_that_of_the_usual_run(upload, fleet, out):
    for device, usual, rare_ms in ("Small", 1, 100), ("Large", 50, 110):
        runs = [run(op("mm", usual * MS), shapes=((usual,),))] * 9
        upload(device, *runs, run(op("mm", rare_ms * MS), shapes=((100,),)))
    large, _ = fleet().sections[0].groups
    assert (large.cause, large.gap.runs_share) == ("its inputs", 0.1)
    said = "Large: with the inputs that both ran (10% of its runs), a run is 10.0 ms over Small"
    assert said in run_etprof("fleet", out).stdout


def test_a_device_with_no_slow_run_is_the_baseline_and_explains_nothing(upload, fleet):
    upload("Fast", *[run(op("mm", MS), fate="counted")] * 20, slower_than_ns=3 * MS)
    upload("Slow", *[run(op("mm", 5 * MS))] * 20, slower_than_ns=3 * MS)
    slow, fast = fleet().sections[0].groups
    assert (fast.runs, fast.all_runs, fast.slow_share, fast.p50_ns) == (0, 20, 0, None)
    assert (slow.gap, slow.cause, slow.operators[0].label) == (None, None, "mm.out @0")


@pytest.mark.parametrize("first_release", [False, True])
def test_drops_are_charged_to_the_model_that_lost_them(upload, fleet, first_release):
    chain = {"model": "chain400.pte", "fingerprint": "c" * 16}
    lost = [run(op("add", MS), fate="dropped", **chain)] * 500
    runs = load(model="add.pte"), *lost, run(op("add", MS), **chain)
    upload("A", *runs, first_release=first_release)
    upload("B", run(op("add", 9), model="add.pte"), *runs, first_release=first_release)
    sections = {section.model: section for section in fleet().sections}
    dropped = {m: {g.label: g.dropped_runs for g in s.groups} for m, s in sections.items()}
    assert dropped == {
        "chain400.pte": {"A": 500, "B": 0 if first_release else 500},
        "add.pte": {"B": 0},
    }
    assert any("do not say whose" in note for note in sections["add.pte"].notes) == first_release


def test_failures_count_although_they_were_dropped(upload, fleet):
    upload("A", run(op("add", MS)), *[run(error=18, fate="dropped")] * 9, run(error=18))
    (group,) = fleet().sections[0].groups
    assert (group.runs, group.failed_runs, group.all_runs, group.all_failed_runs) == (1, 1, 1, 10)


def test_runs_that_were_not_even_counted_are_told(upload, fleet):
    upload("A", run(op("add", MS), tag="photo"), uncounted_runs=7)
    for by in "device", "tag":
        (section,) = fleet(by).sections
        assert "no room even to count: 7" in section.notes[0]
        assert section.groups[0].all_runs == 1


@pytest.mark.parametrize(
    ("by", "order"),
    [
        ("soc", ["SM4450", "SM8650"]),
        ("RAM", ["4", "12"]),
        ("thermal-status", ["severe", "none"]),
        ("battery_saver", ["on", "off"]),
    ],
)
def test_groups_by_the_phones_state(upload, fleet, out, by, order):
    hot = run(op("mm", 9 * MS), thermal_status="severe", battery_saver="on")
    cool = run(op("mm", MS), thermal_status="none", battery_saver="off")
    upload("A", hot, hot, cool, labels={"soc": "SM4450", "ram_gb": "4"})
    upload("B", cool, cool, labels={"soc": "SM8650", "ram_gb": "12"})
    fleet()
    printed = json.loads(run_etprof("fleet", out, "--by", by, "--format", "json").stdout)
    groups = printed["sections"][0]["groups"]
    assert [(g["label"], g["p50_ns"]) for g in groups] == [(order[0], 9 * MS), (order[1], MS)]
    assert sum(group["all_runs"] for group in groups) == 5


def test_replies_give_the_time_to_the_first_token_and_the_rates(upload, fleet, out):
    def reply(seconds, **facts):
        counts = {"prompt_tokens": 100, "generated_tokens": 21, "method": 0}
        return {"first_token_ns": S // 2, "duration_ns": S // 2 + seconds * S, **counts, **facts}

    upload("Fast", load(), generations=[reply(1), reply(1), reply(9, failed=True)])
    upload("Slow", load(), generations=[reply(4, thermal_status="severe")])
    slow, fast = fleet().sections[0].groups
    assert (slow.label, slow.generations.decode_tokens_per_s) == ("Slow", 5)
    assert vars(fast.generations) == {
        "count": 2,
        "failed": 1,
        "cancelled": 0,
        "prompt_tokens": 100,
        "generated_tokens": 21,
        "ttft_ns": S / 2,
        "ttft_p90_ns": S / 2,
        "prefill_tokens_per_s": 200,
        "decode_tokens_per_s": 20,
    }
    table = unwrapped(run_etprof("fleet", out, "--by", "thermal").stdout)
    assert "severe 1 100 500 ms 500 ms 200.0 5.0" in table


def test_todays_export_and_json_hold_their_stored_samples():
    folder = ROOT / "tests/formats/export/v1-counts"
    printed = run_etprof("fleet", folder, "--by", "device,tag", "--format", "json").stdout
    made, stored = json.loads(printed), stored_json("fleet/v1-counts.json")
    # The sample set this group against one with another tag, and so found no gap.
    slowest = made["sections"][0]["groups"][0]
    assert (slowest["baseline"], slowest["cause"]) == ("Fast, photo", "where.self_out @1")
    slowest |= {"gap": None, "cause": None}
    assert_contains(made, stored)
