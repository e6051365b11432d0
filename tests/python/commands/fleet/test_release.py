"""The verdict on a release."""

import json
import os
import re
import shlex
import shutil
from itertools import count

import numpy as np
import pytest

import etprof
from etprof._commands.fleet.release.versions import _release_order
from support.browser import opened
from support.formats import assert_contains, keys_in, stored_json
from support.in_process import run_etprof, unwrapped
from support.paths import ROOT
from support.tools import assert_refused
from support.traces import load, op, run
from support.uploads import MS

GATE = "--before", "1", "--after", "2", "--fail-above", "10"
S = 10**9


@pytest.fixture
def release(upload):
    """Add processes. `make` gives one's runs for a speed that varies by 3% between them."""
    chance = np.random.default_rng(0)

    def add(version, make, processes=12, device="A", trailer=lambda speed: {}, **facts):
        for speed in chance.lognormal(0, 0.03, processes).tolist():
            labels = {"app_version": version}
            upload(device, *make(speed), labels=labels, **facts, **trailer(speed))

    return add


@pytest.fixture
def verdict(uploads):
    def judge(*options, gate=GATE):
        result = run_etprof("fleet", uploads.folder, *gate, *options, "--format", "json")
        assert result.returncode in (0, 1), result.stderr
        found = json.loads(result.stdout)
        assert result.returncode == bool(found["gate"] and found["gate"]["fails"])
        return found

    return judge


def timed(ms, runs=8, **facts):
    return lambda speed: [run(overhead=round(ms * MS * speed), fate="counted", **facts)] * runs


def named(found):
    return [(each["phone"], each["sizes"], each["figure"]) for each in found["worse"]]


def test_a_slow_slice_and_a_failing_phone_are_named_in_the_first_lines(monitored):
    result = run_etprof(
        "fleet", monitored / "planted", "--before", "2.0", "--after", "2.1", "--fail-above", "10"
    )
    assert result.returncode == 1
    first_lines = unwrapped(result.stdout.partition("\n\n")[0])
    assert first_lines.startswith("Gate FAILED: 2.1 is worse than 2.0")
    assert "Redmi Note 12: failures went from 0.1% to 7.4% of the runs." in first_lines
    slower = re.search(r"Galaxy A54, \[1,512]: the usual run went from .*?, \+(\S+)%", first_lines)
    assert float(slower[1]) == pytest.approx(80, abs=5)
    assert not {"Pixel", "Moto", "S23"} & set(first_lines.split())

    [command] = [line for line in result.stdout.splitlines() if "etprof profile" in line]
    _, _, model, _, trace, *shape = shlex.split(command)
    assert (model, shape) == ("classifier.pte", ["--shape", "1x512"])
    labels = etprof.read(trace).capture.labels
    assert (labels["device"], labels["app_version"]) == ("Galaxy A54", "2.1")


def test_a_release_that_reached_cheaper_phones_passes_and_the_mix_is_named(monitored, tmp_path):
    run_etprof("export", monitored / "other_phones", "-o", tmp_path / "parquet")
    results = [
        run_etprof("fleet", folder, "--after", "newest", "--fail-above", "10")
        for folder in (monitored / "other_phones", tmp_path / "parquet")
    ]
    assert [each.returncode for each in results] == [0, 0]
    assert results[0].stdout == results[1].stdout
    assert results[0].stdout.startswith("Gate passed: 2.1 is within 10% of 2.0.")
    assert "The mix of phones changed" in results[0].stdout


@pytest.mark.parametrize("renamed", [False, True])
def test_the_operators_behind_a_slow_slice_are_those_of_like_runs(release, verdict, renamed):
    def runs(softmax_ms, long_runs, **file):
        def make(speed):
            short = run(op("mm", MS), op("softmax", MS), shapes=((8,),), **file)
            steps = op("mm", round(9 * MS * speed)), op("softmax", softmax_ms * MS)
            return [short] * 6 + [run(*steps, shapes=((512,),), **file)] * long_runs

        return make

    file = {"model": "new.pte", "fingerprint": "f" * 16} if renamed else {}
    release("1", runs(1, long_runs=5))
    release("2", runs(6, long_runs=15, **file))
    found = verdict()
    assert named(found)[0] == ("A", "[512]", "p50_ns")
    [why] = found["explanations"]
    assert why["gap"]["operators"][0]["label"] == ("softmax" if renamed else "softmax.out @1")
    assert why["gap"]["operators"][0]["extra_ns"] == pytest.approx(5 * MS)
    assert found["renamed_models"] == ({"model.pte": "new.pte"} if renamed else {})


def test_several_renamed_models_pass_no_gate_until_they_are_paired(release, verdict, uploads):
    for number, (version, name, ms) in enumerate(
        [("1", "a", 5), ("1", "b", 50), ("2", "c", 5), ("2", "d", 50)]
    ):
        release(version, timed(ms, model=name, fingerprint=str(number)))
    assert verdict()["gate"]["cannot_tell"]
    assert not verdict("--same-model", "a=c")["gate"]["fails"]
    assert verdict("--same-model", "a=d")["verdict"] == "slower"
    assert_refused(run_etprof("fleet", uploads.folder, *GATE, "--same-model", "c=a"), "1 ran no c")


def test_a_longer_tail_fails_although_the_usual_run_is_the_same(release, verdict):
    release("1", timed(10, runs=21))
    release("2", lambda speed: timed(10, runs=16)(speed) + timed(30, runs=5)(speed))
    found = verdict()
    assert (named(found), found["gate"]["fails"]) == ([("A", "", "p90_ns")], True)


def test_shorter_sessions_are_no_slowdown(release, verdict):
    for version, steady in ("1", 30), ("2", 1):
        release(version, lambda speed, n=steady: timed(90, 1)(speed) + timed(10, n)(speed))
    assert not verdict()["gate"]["fails"]


def test_a_model_that_runs_once_after_each_load_is_judged_by_those_runs(release, verdict):
    release("1", timed(90, runs=1))
    release("2", timed(140, runs=1))
    assert named(verdict()) == [("A", "", "p50_ns")]


def test_a_renamed_models_first_runs_are_not_set_against_steady_ones(release, verdict):
    release("1", lambda speed: timed(90, 1)(speed) + timed(10, 9)(speed))
    release("2", timed(90, runs=1, model="new.pte", fingerprint="f" * 16))
    found = verdict()
    assert (found["worse"], found["gate"]["cannot_tell"]) == ([], True)


def test_a_shift_towards_the_long_end_of_a_range_is_no_slowdown(release, verdict):
    chance = np.random.default_rng(1)

    def lengths(low, high):
        def make(speed):
            middle = chance.integers(low, high)
            sizes = chance.integers(middle - 8, middle + 8, 9).tolist()
            return [timed(n / 10, 1, shapes=((1, n),))(speed)[0] for n in sizes]

        return make

    release("1", lengths(270, 380), processes=25)
    release("2", lengths(380, 500), processes=25)
    assert not verdict()["gate"]["fails"]


def replies(first_token_s=0.5, tokens_per_s=20, failed=0):
    def trailer(speed):
        first = round(first_token_s * S * speed)
        reply = {"method": 0, "prompt_tokens": 100, "generated_tokens": 41, "first_token_ns": first}
        reply["duration_ns"] = first + round(40 * S * speed / tokens_per_s)
        stopped = {**reply, "duration_ns": 99 * S, "cancelled": True}
        return {
            "generations": [reply] * 5 + [stopped] * 6 + [{"method": 0, "failed": True}] * failed
        }

    return trailer


@pytest.mark.parametrize(
    ("change", "figures"),
    [
        ({}, []),
        ({"first_token_s": 0.8}, ["ttft_ns"]),
        ({"tokens_per_s": 14}, ["decode_tokens_per_s"]),
        ({"tokens_per_s": 30}, []),
        ({"failed": 3}, ["failure_rate"]),
    ],
    ids=str,
)
def test_a_language_models_replies_are_judged(release, verdict, change, figures):
    release("1", lambda speed: [load()], trailer=replies())
    release("2", lambda speed: [load()], trailer=replies(**change))
    found = verdict()
    assert named(found) == [("A", "prompts of 65..128 tokens", figure) for figure in figures]
    assert (found["gate"]["fails"], found["after"]["cancelled"]) == (bool(figures), 72)


@pytest.fixture
def die(upload):
    """Add the report that the next launch writes of a process that died before any upload."""
    numbers = count()

    def add(version, reason, processes, **facts):
        method = {"model": "model.pte", "fingerprint": "0123456789abcdef", "method": "forward"}
        for _ in range(processes):
            facts |= {
                "methods": [method],
                "deaths": [{"method": 0, "tag": "photo", "exit_reason": reason}],
            }
            upload("A", labels={"app_version": version}, process_id=f"p{next(numbers)}", **facts)

    return add


@pytest.mark.parametrize(
    ("reason", "died"), [("crash_native", 20), ("", 20), ("user_requested", 0)]
)
def test_deaths_inside_runs_fail_a_release_unless_they_are_harmless(
    release, die, verdict, reason, died
):
    for version in "12":
        release(version, timed(10, runs=200, tag="photo"), processes=30, reports_deaths=True)
    die("2", reason, 20, lost_runs={"app_ended": 3})
    found = verdict("--where", "tag=photo")
    assert (found["gate"]["fails"], found["after"]["died_runs"]) == (bool(died), died)
    assert found["after"]["lost_runs"] == {"app_ended": 60}
    said = "A: processes that died inside a run went from 0.0% to 40.0%."
    assert (said in found["summary"]) == bool(died)


def test_deaths_that_have_no_counterpart_cannot_pass(release, upload, verdict):
    for version in "12":
        release(version, timed(10), processes=30, reports_deaths=True)
    for process in range(10):
        upload(
            "New phone",
            labels={"app_version": "2"},
            process_id=f"p{process}",
            methods=[
                {"model": "model.pte", "fingerprint": "0123456789abcdef", "method": "forward"}
            ],
            deaths=[{"method": 0, "exit_reason": "crash_native"}],
        )
    found = verdict()
    assert (found["gate"]["fails"], found["gate"]["cannot_tell"]) == (True, True)
    assert "more processes may have died" in found["summary"][0]


def test_the_first_release_that_reports_deaths_is_not_blamed_for_them(release, die, verdict):
    release("1", timed(10))
    release("2", timed(10), reports_deaths=True)
    die("2", "crash", 12)
    found = verdict()
    assert (found["gate"]["fails"], found["deaths"], found["after"]["died_runs"]) == (
        False,
        None,
        12,
    )
    assert any("does not report deaths" in note for note in found["notes"])


def test_a_lower_sample_rate_does_not_make_deaths_look_commoner(release, die, verdict):
    release("1", timed(10), processes=30, reports_deaths=True)
    release("2", timed(10), processes=30, reports_deaths=True, sample_rate=0.001)
    die("1", "crash", 1)
    die("2", "crash", 25, sample_rate=0.001)
    assert not verdict()["gate"]["fails"]


def two_tasks(second_ms, **second):
    return lambda speed: timed(10, tag="photo")(speed) + timed(second_ms, 4, **second)(speed)


def test_runs_under_a_new_tag_cannot_pass_unseen(release, verdict):
    release("1", two_tasks(10, tag="search"))
    release("2", two_tasks(20, tag="long-search"))
    found = verdict()
    assert (found["gate"]["fails"], found["gate"]["cannot_tell"]) == (True, True)
    assert (
        "(A, long-search) have no counterpart, and may be those of (A, search)"
        in found["summary"][0]
    )


def test_a_new_feature_passes_and_the_verdict_says_what_it_covers(release, verdict):
    release("1", timed(10, tag="photo"))
    release("2", two_tasks(20, tag="search"))
    assert verdict()["summary"][0] == (
        "Gate passed: 2 is within 10% of 1, in the 67% of the runs that have a counterpart."
    )


def test_heat_and_battery_saver_are_told_beside_the_verdict(release, verdict):
    release("1", timed(10, thermal_status="none", battery_saver="off"))
    release("2", timed(15, thermal_status="severe", battery_saver="on"))
    summary = " ".join(verdict()["summary"])
    assert "Runs on a hot phone went from 0% to 100%" in summary
    assert "Runs with battery saver on went from 0% to 100%" in summary


def test_a_thin_slice_fails_nothing_but_a_thin_release_cannot_pass(release, verdict):
    release("1", timed(10), processes=1, device="Rare")
    release("2", timed(11.5), processes=1, device="Rare")
    assert verdict()["gate"] == {
        "fail_above": 10,
        "fail_unclear": True,
        "cannot_tell": True,
        "fails": True,
    }
    assert not verdict("--pass-unclear")["gate"]["fails"]
    assert verdict(gate=("--after", "2"))["gate"] is None
    for version in "12":
        release(version, timed(10), processes=20)
    found = verdict()
    assert not found["gate"]["fails"]
    assert any("too few processes" in note and "Rare" in note for note in found["notes"])
    assert any("withShapes" in note for note in found["notes"])


def test_slow_run_traces_without_counts_get_no_verdict(release, verdict):
    for version in "12":
        slow_runs = lambda speed: [run(overhead=round(50 * MS * speed))] * 3  # noqa: E731
        release(version, slow_runs, slower_than_ns=MS, first_release=True)
    found = verdict()
    assert (found["verdict"], found["gate"]["cannot_tell"], found["overall"]) == (
        "unclear",
        True,
        [],
    )
    assert any("did not count the others" in note and "24" in note for note in found["notes"])


def test_shapes_that_only_one_release_records_are_left_aside(release, verdict):
    release("1", timed(10))
    release("2", timed(15, shapes=((1, 8),)))
    found = verdict()
    assert named(found)[0] == ("A", "", "p50_ns")
    # The inputs may be fixed, and `profile` then refuses --shape.
    assert found["explanations"][0]["command"].endswith(".etdump")


def test_filters_and_the_time_window(release, verdict, uploads):
    for version in "12":
        release(version, timed(10), device="Pixel_8")
    # A trace that holds only counts is dated by its file.
    for path in uploads.folder.iterdir():
        os.utime(path, (1_700_000_000, 1_700_000_000))
    kept = lambda ms: lambda speed: [run(overhead=round(ms * MS * speed))] * 6  # noqa: E731
    release("1", kept(10), device="Pixel 8'; --")
    release("2", kept(20), device="Pixel 8'; --")

    def seen(*options):
        found = verdict(*options)
        return found["after"]["processes"], found["gate"]["fails"]

    assert seen() == (24, True)
    assert seen("--where", "Device = pixel_8") == seen("--where", "device!=*--") == (12, False)
    assert seen("--where", "device=Pixel_8", "--where", "device=Pixel 8'; --") == (24, True)
    assert seen("--until", "2023-11-14") == (12, False)
    assert seen("--since", "2023-11-15T01:00+02:00") == (12, True)
    assert seen("--since", "9000w") == (24, True)
    for option, words in {
        "--since=1m": "give an age",
        "--since=1h": "no upload matches",
        "--until=2023-13-01": "give an age",
        "--where=device": "COLUMN=VALUE",
        "--where=device=Pixel": "no upload matches",
    }.items():
        assert_refused(run_etprof("fleet", uploads.folder, *GATE, option), words)


def test_versions_are_ordered_as_releases_are():
    versions = ["3.9", "3.10-beta2", "3.10-beta10", "3.10", "3.10 (41)", "3.10.1", "v4"]
    assert sorted(versions[3:] + versions[2::-1], key=_release_order) == versions


def test_refusals(upload, uploads):
    def refused(words, *options):
        assert_refused(run_etprof("fleet", uploads.folder, *options), words)

    upload("A", run(overhead=MS))
    refused("no upload has an app_version", "--after", "2")
    for version, app in ("3.9", "com.a"), ("3.10", "com.a"), ("3.10", "com.a.debug"):
        upload("A", run(overhead=MS), labels={"app_version": version, "app": app})
    refused("It has: 3.9, 3.10", "--after", "3.1")
    refused("no version is older than 3.9", "--after", "3.9")
    refused("both name 3.10", "--before", "3.10", "--after", "newest")
    refused("--where app=", "--after", "newest")
    refused("Add --after", "--fail-above", "0")
    refused("Give one of them", "--after", "3.10", "--by", "device")
    refused("without --fail-above", "--after", "3.10", "--pass-unclear")


def test_labels_stay_text_in_every_format(release, uploads):
    label = "<img src=x>\x1b[2J$(reboot)|"
    release(f"1{label}", timed(10, model=f"-{label}"), device=label)
    release(f"2{label}", timed(20, model=f"-{label}"), device=label)
    for form in "table", "markdown", "html":
        result = run_etprof("fleet", uploads.folder, "--after", "newest", "--format", form)
        assert (result.returncode, "\x1b" in result.stdout) == (0, False)
    assert "<img" not in result.stdout
    printed = run_etprof("fleet", uploads.folder, "--after", "newest", "--format", "json").stdout
    assert shlex.split(json.loads(printed)["explanations"][0]["command"])[2] == f"./-{label}"


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_gives_its_answer_without_scrolling(monitored, tmp_path, browser, width, scheme):
    path = tmp_path / "release.html"
    run_etprof("fleet", monitored / "planted", "--after", "2.1", "--fail-above", "10", "-o", path)
    with opened(
        browser, path, viewport={"width": width, "height": 800}, color_scheme=scheme
    ) as page:
        answer = page.locator(".verdict")
        assert "Galaxy A54, [1,512]" in answer.inner_text()
        assert sum(answer.bounding_box()[side] for side in ("y", "height")) < 800
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_todays_export_and_verdict_hold_their_stored_samples(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/export/v1-deaths", tmp_path / "parquet")
    printed = run_etprof("fleet", folder, *GATE, "--format", "json").stdout
    stored = stored_json("fleet/release-v1.json")
    made = json.loads(printed)
    assert keys_in(stored) <= keys_in(made)
    # Sentences and intervals may improve.
    for key in "verdict", "gate", "before", "after", "explanations", "methods":
        assert_contains(made[key], stored[key])
