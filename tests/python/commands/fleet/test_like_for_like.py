"""`fleet --by` ranks by like runs, with a process as the unit, and shows every group."""

import json

import numpy as np
import pytest

from support.browser import opened
from support.in_process import run_etprof
from support.traces import op, run
from support.uploads import MS


def groups_of(folder, *by):
    [section] = json.loads(
        run_etprof("fleet", folder, "--by", ",".join(by), "--format=json").stdout
    )["sections"]
    return section["groups"]


def test_a_release_with_a_slow_phone_and_shorter_inputs_is_not_ranked_as_faster(monitored):
    new, old = groups_of(monitored / "planted", "app_version")
    assert new["all_p50_ns"] < old["all_p50_ns"]
    assert (new["label"], new["verdict"], new["baseline"]) == ("2.1", "slower", "2.0")
    assert [sentence.partition(":")[0] for sentence in new["worse"]] == [
        "Redmi Note 12",
        "Galaxy A54, [1,512]",
    ]
    assert " 1.4% " in run_etprof("fleet", monitored / "planted", "--by", "app_version").stdout


def test_a_release_that_reached_cheaper_phones_is_no_slower(monitored):
    groups = {each["label"]: each for each in groups_of(monitored / "other_phones", "app_version")}
    assert groups["2.1"]["usual_p50_ns"] > 1.5 * groups["2.0"]["usual_p50_ns"]
    [change] = [each["change"] for each in groups.values() if each["change"]]
    assert change["low"] < 0 < change["high"] < 10
    assert "slower" not in {each["verdict"] for each in groups.values()}


def test_one_busy_process_on_a_hot_phone_does_not_move_its_release(upload, uploads):
    for version in "1", "2":
        for _ in range(8):
            upload("A", *[run(overhead=10 * MS)] * 40, labels={"app_version": version})
    busy = run(overhead=15 * MS, fate="counted", thermal_status="severe")
    upload("A", *[busy] * 6000, labels={"app_version": "2"})
    groups = {each["label"]: each for each in groups_of(uploads.folder, "app_version")}
    assert groups["2"]["all_p50_ns"] == pytest.approx(15 * MS, rel=0.02)
    assert groups["2"]["usual_p50_ns"] == pytest.approx(10 * MS, rel=0.02)
    assert {each["verdict"] for each in groups.values()} == {None, "same"}
    gate = run_etprof("fleet", uploads.folder, "--after", "2", "--fail-above", "10")
    assert gate.returncode == 0, gate.stdout


def test_many_lengths_are_grouped_into_ranges(upload, uploads):
    lengths = np.random.default_rng(0).integers(8, 513, (6, 150)).tolist()
    for number, own in enumerate(lengths):
        runs = [run(overhead=1000 * n, shapes=((1, n),), fate="counted") for n in own]
        upload("AB"[number % 2], *runs, labels={"app_version": str(number % 3)})
    result = run_etprof(
        "fleet", uploads.folder, "--by", "app_version,device,shapes", "--top", 99, "--format=json"
    )
    groups = json.loads(result.stdout)["sections"][0]["groups"]
    assert len({each["key"]["shapes"] for each in groups}) <= 7
    assert sum(each["all_runs"] for each in groups) == 900
    assert groups[0]["key"]["shapes"].endswith("..512]")
    assert groups[0]["all_runs"] > 50


def test_a_group_is_set_against_the_one_with_its_own_shapes(upload, uploads):
    for version, softmax_ms in ("2.0", 1), ("2.1", 3):
        short = run(op("mm", MS), op("softmax", MS), shapes=((1, 8),))
        long = run(op("mm", 9 * MS), op("softmax", softmax_ms * MS), shapes=((1, 512),))
        upload("A", *[short, long] * 12, labels={"app_version": version})
    slowest, *others = groups_of(uploads.folder, "app_version", "shapes")
    assert (slowest["label"], slowest["baseline"]) == ("2.1, [1,512]", "2.0, [1,512]")
    assert [each["label"] for each in slowest["gap"]["operators"]] == ["softmax.out @1"]
    assert (slowest["cause"], slowest["gap"]["extra_ns"]) == (
        "softmax.out @1",
        pytest.approx(2 * MS),
    )
    assert [(each["gap"], each["cause"]) for each in others] == [(None, None)] * 3


@pytest.fixture
def many_phones(upload, uploads):
    for number in range(25):
        runs = [run(op("mm", (10 + number) * MS))] * 2 + [
            run(op("mm", (10 + number) * MS), fate="dropped")
        ] * 190
        upload(f"Phone {number} of a maker with a very long name indeed", *runs)
    return uploads.folder


def test_piped_output_has_whole_labels(many_phones, monkeypatch):
    monkeypatch.setenv("COLUMNS", "170")
    table = run_etprof("fleet", many_phones, "--by", "device,app_version,soc").stdout
    assert "\nPhone 24 of a maker with a very long name indeed, (unknown), (unknown)  " in table
    assert "…" not in table


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_has_the_true_total_every_phone_and_the_baseline_in_view(
    many_phones, tmp_path, browser, width
):
    path = tmp_path / "fleet.html"
    run_etprof("fleet", many_phones, "-o", path)
    with opened(browser, path, viewport={"width": width, "height": 800}) as page:
        assert "4,800 runs" in page.title()
        assert "--top" not in page.content()
        phones = page.locator("table").first.locator("tbody tr > .main")
        assert phones.count() == 25
        for answer in page.locator(".verdict h2"), phones.filter(has_text="Phone 0 "):
            box = answer.bounding_box()
            assert 0 <= box["y"] <= box["y"] + box["height"] <= 800
        phones.filter(has_text="Phone 3 ").click()
        assert page.get_by_text("a usual run is 3.00 ms over Phone 0").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
