"""Folders of uploads from several kinds of phone, in which the truth is known."""

import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from etprof import read
from support.browser import opened
from support.formats import assert_contains, stored_json
from support.in_process import run_etprof, unwrapped
from support.paths import ROOT
from support.traces import op, run, write_trace

MS = 1_000_000
SPEEDS = {"Pixel 8": 1, "Galaxy A54": 2.4, "Redmi Note 12": 3.3}
GATE = "--fail-above", 10


def release(name, processes, slow=None, busy_runs=0):
    """So many processes on each phone. The `slow` one takes 1.8 times as long on [1,512]."""
    random = np.random.default_rng(len(name))
    Path(name).mkdir()

    def write(phone, number, speed, short_runs):
        def runs(tokens, count):
            ns = round(speed * tokens * MS / 32 * (1.8 if (phone, tokens) == (slow, 512) else 1))
            kept = run(op("mm", ns), shapes=((1, tokens),), sequence=1)
            return [kept] * 3 + [replace(kept, fate="dropped")] * (count - 3)

        facts = {"labels": {"device": phone}, "capture_id": f"{name}{phone}{number}"}
        path = Path(name, f"{phone}{number}.etdump")
        write_trace(path, *runs(32, short_runs), *runs(512, 4), **facts)

    for (phone, speed), count in zip(SPEEDS.items(), processes, strict=True):
        for number in range(count):
            write(phone, number, speed * random.lognormal(0, 0.03), 36)
    if busy_runs:
        write("Pixel 8", "hot", 5, busy_runs)
    return name


def test_a_slow_slice_fails_the_gate_and_is_named_first_with_its_operator(compare):
    sides = release("old", (8, 8, 8)), release("newer", (8, 8, 8), slow="Galaxy A54")
    found = compare(*sides, *GATE)
    assert (found["exit_code"], found["verdict"]) == (1, "slower")
    assert [(each["phone"], each["sizes"]) for each in found["worse"]] == [
        ("Galaxy A54", "[1,512]")
    ]
    assert found["change"]["high"] < 10
    assert (found["rows"][0]["inputs"], found["rows"][0]["kind"]) == (
        "Galaxy A54, [1,512]",
        "matmul",
    )
    text = run_etprof("compare", *sides, *GATE).stdout
    assert text.startswith("Slower. Galaxy A54, [1,512]: the usual run went from")


def test_cheaper_phones_are_named_and_are_no_slowdown(compare):
    sides = release("old", (14, 6, 2)), release("newer", (2, 6, 14))
    result = run_etprof("compare", *sides, *GATE, "--per-layer")
    assert (result.returncode, result.stdout[:10]) == (0, "No change:")
    said = unwrapped(result.stdout)
    assert "The mix of phones changed, which is no slowdown" in said
    assert "Redmi Note 12 from 9% to 64%" in said
    assert "too few processes to be judged alone" in said
    assert "slower" not in {each["verdict"] for each in compare(*sides)["figures"]}


def test_one_hot_process_with_most_of_the_runs_changes_nothing(compare):
    found = compare(release("old", (8, 8, 8)), release("newer", (8, 8, 8), busy_runs=6000), *GATE)
    assert (found["verdict"], found["exit_code"]) == ("same", 0)


def recorded(fleet, device=""):
    """The two releases of a fleet that the real monitor recorded, each in a folder."""
    with tarfile.open(ROOT / "tests" / "fleets" / f"{fleet}.tar.xz") as archive:
        archive.extractall(filter="data")
    for path in Path(fleet).iterdir():
        labels = read(path).capture.labels
        if device in labels["device"]:
            Path(labels["app_version"]).mkdir(exist_ok=True)
            path.rename(Path(labels["app_version"], path.name))
    return "2.0", "2.1"


def test_the_monitors_traces_of_one_phone_fail_on_its_long_inputs(compare):
    found = compare(*recorded("planted", "A54"), *GATE, "--fail-unclear", "--per-layer")
    [worse] = found["worse"]
    assert (found["exit_code"], worse["sizes"]) == (1, "[1,512]")
    assert worse["change"]["low"] < 80 < worse["change"]["high"]


def test_the_monitors_traces_from_other_phones_show_no_change(compare):
    found = compare(*recorded("other_phones"), *GATE)
    assert (found["exit_code"], found["verdict"]) == (0, "same")
    assert (found["mix"][0]["part"], found["mix"][0]["name"]) == ("phone", "Redmi Note 12")


def test_json_holds_its_stored_sample_of_slices(compare):
    found = compare(release("old", (8, 1, 0)), release("newer", (8, 0, 3), slow="Pixel 8"), *GATE)
    assert_contains(found, stored_json("compare/v1-slices.json"))


def test_the_page_draws_each_slices_interval_on_its_first_screen(browser):
    sides = release("old", (8, 0, 0)), release("newer", (8, 0, 0), slow="Pixel 8")
    run_etprof("compare", *sides, *GATE, "-o", "out.html")
    phone = {"viewport": {"width": 390, "height": 800}}
    with opened(browser, Path("out.html").absolute(), **phone) as page:
        bars = page.locator("table").first.locator(".interval")
        assert bars.count() == 3
        assert bars.last.bounding_box()["y"] < 800
