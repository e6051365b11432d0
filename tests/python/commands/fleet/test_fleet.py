import json
import re
import shutil

import duckdb
import numpy as np
import pytest

from etprof import EtprofError
from etprof._commands.fleet.ranking.analysis import analyse_fleet
from etprof._commands.fleet.ranking.rendering import render
from support.browser import opened
from support.formats import assert_contains
from support.in_process import run_etprof
from support.paths import ROOT, TRACES
from support.tools import assert_refused
from support.traces import op, run, write_trace

PHONE = {"width": 400, "height": 800}


def shown(fleet, form):
    return render(fleet, form).decode()


def test_percentiles_are_over_all_of_a_groups_runs(uploads, fleet):
    convs = np.random.default_rng(0).integers(500, 5000, 90)
    for part in np.split(convs, [5, 30]):
        uploads("A", convs=part.tolist())
    ((group,),) = (section.groups for section in fleet().sections)
    assert (group.traces, group.runs, group.max_ns) == (3, 90, 1000 * (convs.max() + 150))
    expected = np.percentile(1000 * (convs + 150), [50, 90, 99])
    assert [group.p50_ns, group.p90_ns, group.p99_ns] == pytest.approx(expected)


def test_the_gap_names_what_differs_and_not_what_is_slowest(uploads, fleet, out):
    uploads("Fast", convs=[1000] * 10)
    # Another CPU gets another microkernel, which is still the same operator.
    uploads("Slow", convs=[1100] * 20, where=1000, microkernel="PF32) GEMM")
    uploads("Lucky", convs=[1])
    (section,) = fleet().sections
    slow, fast, lucky = section.groups
    assert (section.baseline, fast.gap, lucky.gap) == ("Fast", None, None)
    assert slow.operators[0].name.startswith("Convolution")
    assert slow.gap.extra_ns == 1_000_000
    assert [(op.instruction_id, op.extra_ns, op.share) for op in slow.gap.operators] == [
        (1, 900_000, 0.9),
        (0, 100_000, 0.1),
    ]

    table = run_etprof("fleet", out).stdout
    assert "Slow: a usual run is 1.00 ms over Fast" in table
    assert "where.self_out @1" in table
    printed = json.loads(
        run_etprof("fleet", out, "--by", "Device, app-version", "--format=json").stdout
    )
    assert printed["sections"][0]["groups"][0]["key"] == {"device": "Slow", "app_version": None}


def test_a_gap_that_is_explained_lists_no_more_operators(uploads, fleet):
    uploads("Fast")
    uploads("Slow", convs=[1003], where=1000)
    (operator,) = fleet().sections[0].groups[0].gap.operators
    assert operator.name == "native_call_where.self_out"


def test_models_and_methods_are_never_mixed(uploads, fleet):
    uploads("A")
    uploads("A", convs=[9000], facts={"model": "other.pte", "fingerprint": "f" * 16})
    uploads("A", convs=[5000], facts={"method": "encode"})
    sections = {s.title: s.groups[0].operators[0].mean_ns for s in fleet().sections}
    assert sections == {
        "model.pte: forward": 1e6,
        "other.pte: forward": 9e6,
        "model.pte: encode": 5e6,
    }


def test_a_new_export_under_the_same_name_is_compared_by_kind(uploads, fleet):
    uploads("A", labels={"app_version": "1"})
    write_trace(
        uploads.folder / "new.etdump",
        run(op("where.self_out", 100_000), op("convolution", 8_000_000), fingerprint="f" * 16),
        labels={"device": "A", "app_version": "2"},
        capture_id="new",
    )
    for by in "app_version", "device", "model":
        (section,) = fleet(by).sections
        new, old = section.groups
        assert new.label.endswith("[ffffffffffffffff]")
        assert (new.runs, old.runs, new.gap.matched_by) == (1, 1, "kind")
        assert [(op.name, op.extra_ns) for op in new.gap.operators] == [("convolution", 7e6)]


def test_traces_without_a_trailer_are_told_apart_by_their_operators(uploads, fleet):
    for name in "minilm_xnnpack", "minilm_xnnpack_again", "resnet18_xnnpack":
        shutil.copy(TRACES / "real" / f"{name}.etdump.gz", uploads.folder)
    groups = [(g.label, g.traces) for section in fleet().sections for g in section.groups]
    assert groups == [("(unknown)", 2), ("(unknown)", 1)]


def test_slow_run_captures_stay_apart_and_sampling_is_stated(uploads, fleet):
    uploads("A", convs=[1000] * 3, sample_rate=0.01, dropped_runs=7, first_release=True)
    uploads("A", convs=[90_000], slower_than_ns=50_000_000, first_release=True)
    sampled, slow = fleet().sections
    assert sampled.groups[0].max_ns == 1_150_000
    assert "sampled at 1%" in sampled.notes[0]
    assert "size limit of their captures: 7" in sampled.notes[1]
    assert slow.title == "model.pte: forward, runs over 50 ms"
    assert "not of all runs" in slow.notes[0]


def test_failed_runs_and_runs_without_operators_do_not_dilute_means(uploads, fleet):
    uploads("A")
    uploads("A", convs=[1], facts={"error": 18})
    uploads("Broken", facts={"error": 18})
    for device in "A", "Plain":
        path = uploads.folder / f"{device}.etdump"
        facts = {"level": "runs", "labels": {"device": device}, "capture_id": device}
        write_trace(path, run(overhead=2_000_000), **facts)
    result = fleet()
    groups = {group.label: group for group in result.sections[0].groups}
    assert (groups["A"].runs, groups["A"].failed_runs) == (2, 1)
    assert groups["A"].operators[0].mean_ns == 1e6
    assert (groups["Broken"].runs, groups["Broken"].p50_ns) == (0, None)
    assert (groups["Plain"].p50_ns, groups["Plain"].operators) == (2e6, [])
    assert "Broken" in shown(result, "table")
    assert "Broken" in shown(result, "html")


def test_the_slowest_comes_first_however_few_its_runs(uploads, fleet):
    for number in range(24):
        uploads(f"D{number}", convs=[1000 + 10 * number] * 12)
    uploads("Slowest", convs=[1000] * 2, where=9000)
    result = fleet("threads", "device")
    (section,) = result.sections
    labels = [group.label for group in section.groups]
    assert (labels[:2], labels[-1]) == (["1, Slowest", "1, D23"], section.baseline)
    assert (section.baseline, result.runs, section.omitted_groups) == ("1, D0", 290, 5)
    ((alone,),) = (section.groups for section in fleet(top=1).sections)
    assert (alone.label, alone.cause) == ("Slowest", "where.self_out @1")


def test_one_far_outlier_on_the_baseline_hides_no_gap(uploads, fleet):
    uploads("Fast", convs=[12_850] * 25 + [412_850] + [12_850] * 25)
    uploads("Slow", convs=[12_850] * 50, where=5100)
    slow, fast = fleet().sections[0].groups
    assert (slow.gap.extra_ns, slow.cause) == (pytest.approx(5e6), "where.self_out @1")
    assert fast.max_ns == 413e6


def test_the_table_says_what_makes_a_group_slow_and_not_what_is_slowest(uploads, fleet):
    for device, where, between in ("Fast", 100, 0), ("Slow", 900, 0), ("Busy", 100, 500_000):
        uploads(device, where=where, facts={"overhead": 5_000_000 + between})
    uploads("Alike", where=101, facts={"overhead": 5_000_000})
    table = shown(fleet(), "table")
    heading, *lines = table[table.index("Device ") :].split("\n")[:5]
    causes = {line.split()[0]: line[heading.index("Slow because of") :] for line in lines}
    assert causes == {
        "Slow": "where.self_out @1",
        "Busy": "time between operators",
        "Alike": "",
        "Fast": "",
    }
    assert "Method::execute" not in table


def test_json_holds_what_version_1_held(tmp_path):
    stored = json.loads((ROOT / "tests/formats/fleet/v1.json").read_bytes())
    made = json.loads(
        shown(analyse_fleet(ROOT / "tests/formats/export/v1", ["device"], 20), "json")
    )
    assert_contains(made, stored)


def test_labels_stay_text(uploads, fleet):
    label = "<script>alert(1)</script>'); DROP TABLE runs; --\x1b[2J"
    uploads(label, where=900, facts={"model": "<img src=x>"})
    uploads("B", facts={"model": "<img src=x>"})
    result = fleet()
    assert result.sections[0].groups[0].key == {"device": label}
    assert "\x1b" not in shown(result, "table")
    page = shown(result, "html")
    assert "<script>alert" not in page
    assert "<img" not in page
    assert "&lt;script&gt;alert" in page


@pytest.mark.parametrize(
    "odd",
    [
        {"device": "\ud800 \0 \u202e $device ?"},
        {"facts": {"model": "\udfff", "method": "\udfff", "fingerprint": "\udfff"}},
        {"capture_id": "\ud800"},
        {"facts": {"threads": 2**64}},
        {"facts": {"cpu_ns": 2**63 - 1}},
        {"wall_clock_ns": 2**63 - 1},
        {"slower_than_ns": 2**63 - 1, "dropped_runs": 2**63 - 1},
        {"sample_rate": float("nan")},
        {"convs": [2**62 // 1000] * 3},
    ],
    ids=ascii,
)
def test_one_odd_upload_spoils_no_other(uploads, fleet, odd):
    uploads("A")
    uploads(**{"device": "B", **odd})
    result = fleet()
    assert any(group.label == "A" for section in result.sections for group in section.groups)
    json.dumps(json.loads(shown(result, "json")), allow_nan=False)
    assert b"A" in shown(result, "table").encode()
    assert b"A" in shown(result, "html").encode()


def test_the_page_sorts_and_shows_labels_as_text(uploads, fleet, tmp_path, browser):
    label = "</td><img src=x onerror=alert(1)>"
    for device, conv in ("Fast", 800), (label, 9000), ("Slow", 20_000):
        uploads(device, convs=[conv] * 10)
    path = tmp_path / "fleet.html"
    path.write_text(shown(fleet(), "html"), "utf-8")
    with opened(browser, path, viewport=PHONE) as page:
        latencies = page.locator("table").first
        devices = latencies.locator("tbody tr > .main")
        assert devices.all_inner_texts() == ["Fast", "Slow", label]  # The baseline stays on top.
        orders = set()
        for _ in range(2):
            latencies.get_by_text("p50").click()
            orders.add(tuple(devices.all_inner_texts()))
        assert orders == {("Fast", label, "Slow"), ("Fast", "Slow", label)}
        devices.filter(has_text=label).click()
        assert page.get_by_text(f"{label}: a usual run is 8.20 ms over Fast").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.parametrize("column", ["device; DROP TABLE runs", "1) --", "trace_id", "device,", ""])
def test_only_known_columns_reach_the_sql(column):
    assert_refused(run_etprof("fleet", ROOT, "--by", column), "--by: no column")
    assert_refused(run_etprof("fleet", ROOT, "--where", f"{column}=a"), "--where: no column")


def test_refusals(uploads, fleet, out):
    assert_refused(run_etprof("fleet", out, "--by", "phone"), "'phone'", "app_version")
    assert_refused(run_etprof("fleet", uploads.folder), uploads.folder, "no readable trace")
    with pytest.raises(EtprofError, match="holds no traces"):
        fleet()
    shutil.copy(TRACES / "forms" / "no_runs.etdump", uploads.folder)
    with pytest.raises(EtprofError, match="hold no runs"):
        fleet()
    uploads("A")
    fleet()
    for path in (out / "events").iterdir():
        path.write_bytes(b"cut")
    with pytest.raises(EtprofError, match="damaged"):
        fleet()
    path.unlink()
    with pytest.raises(EtprofError, match="is missing"):
        fleet()


def test_the_manuals_query_and_sample_output_are_right(monkeypatch, tmp_path):
    manual = (ROOT / "docs" / "fleet.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(sql|text)\n(.*?)```", manual, re.DOTALL))
    shutil.copytree(ROOT / "tests" / "formats" / "export" / "v1", tmp_path / "parquet")
    monkeypatch.chdir(tmp_path)
    assert duckdb.sql(blocks["sql"]).fetchall()[0] == ("Slow", "where", 6.0)
    table = shown(analyse_fleet(tmp_path / "parquet", ["device"], 20), "table")
    assert table == blocks["text"]
