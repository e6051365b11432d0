import gzip
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import time
from contextlib import closing
from importlib.util import find_spec
from types import SimpleNamespace

import duckdb
import pyarrow.parquet as pq
import pytest
from filelock import FileLock

from etprof import EtprofError
from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.exporting import decoding, parts, writer
from etprof._commands.fleet.exporting.export import export
from etprof._commands.fleet.exporting.workers import Processes
from etprof._commands.fleet.ranking.analysis import analyse_fleet
from support.paths import ROOT, TRACES
from support.tools import assert_refused, etprof, missing
from support.traces import delegate, kernel, load, op, run, trace_bytes, write_trace
from support.uploads import many_traces


def exported(source, folder, jobs=1):
    with closing(Processes(jobs)) as workers:
        return export([source], folder, workers)


def rows(folder, table):
    return sorted(pq.read_table(folder / table).to_pylist(), key=repr)


def test_tables_hold_what_the_trace_says(tmp_path):
    trace = write_trace(
        tmp_path / "a.etdump",
        load(),
        run(op("add", 500, overhead=20), overhead=5, cpu_ns=400, start=7_000_000),
        run(op("add", 90), error=18),
        *[run(op("add", 500), fate="dropped")] * 3,
        labels={"device": "Pixel 8"},
    )
    out = tmp_path / "out"
    result = etprof("export", trace, "-o", out)
    assert result.stdout == f"Added 1 trace with 2 runs to {out}\n"

    (summary,) = rows(out, "traces")
    assert summary | {"trace_id": None} == dict.fromkeys(schema.TABLES["traces"].names) | {
        "model": "model.pte",
        "model_id": "0123456789abcdef",
        "method": "forward",
        "threads": 1,
        "device": "Pixel 8",
        "level": "operators",
        "sample_rate": 1.0,
        "slower_than_ns": 0,
        "file": "a.etdump",
        "capture_id": "0" * 32,
        "runs": 2,
        "failed_runs": 1,
        "dropped_runs": 3,
        "process_id": "0" * 32,
        "counted": True,
        "uncounted_runs": 0,
        "recorded": summary["recorded"],
        "reports_deaths": False,
    }
    runs = rows(out, "runs")
    assert [(r["run"], r["first"], r["failed"], r["duration_ns"], r["cpu_ns"]) for r in runs] == [
        (1, True, False, 525, 400),
        (2, False, True, 90, None),
    ]
    assert runs[0]["started"].timestamp() == 1_790_000_000.007
    assert summary["recorded"] == runs[1]["started"]
    events = [e for e in rows(out, "events") if e["run"] == 1]
    assert {(e["name"], e["instruction_id"], e["kind"], e["self_ns"]) for e in events} == {
        ("native_call_add.out", 0, "add", 500),
        ("OPERATOR_CALL", 0, "framework", 20),
        ("Method::execute", None, "framework", 5),
    }


def test_a_run_after_eight_hours_of_sleep_starts_at_the_real_time(tmp_path):
    runs = [
        run(overhead=9, start=10**9 * (n + 1), clock_shift_ms=n * 8 * 3_600_000) for n in (0, 1)
    ]
    exported(write_trace(tmp_path / "a.etdump", *runs), tmp_path / "out")
    before, after = sorted(row["started"].timestamp() for row in rows(tmp_path / "out", "runs"))
    assert (before, after - before) == (1_790_000_001, 8 * 3600 + 1)


def test_self_times_add_up_to_the_runs_in_every_layout(tmp_path):
    counts = exported(TRACES, tmp_path)
    assert counts.added > 20
    for table, column in ("events", "self_ns"), ("runs", "duration_ns"):
        sums = pq.read_table(tmp_path / table).group_by("trace_id").aggregate([(column, "sum")])
        sums = dict(
            zip(*sums.select(["trace_id", f"{column}_sum"]).to_pydict().values(), strict=True)
        )
        if table == "events":
            expected = sums
    assert sums == expected


def test_a_copy_counts_once_also_unzipped_or_renamed(uploads, tmp_path):
    first = uploads("A")
    uploads("A")  # the same times, from another capture
    (uploads.folder / "retry").mkdir()
    shutil.copy(first, uploads.folder / "retry" / "no-suffix")
    (uploads.folder / "PLAIN.ETDUMP").write_bytes(gzip.decompress(first.read_bytes()))
    counts = exported(uploads.folder, tmp_path / "out")
    assert (counts.added, counts.known) == (2, 2)
    assert len(rows(tmp_path / "out", "runs")) == 2


def test_running_again_adds_only_new_traces(uploads, monkeypatch):
    out = uploads.folder / "out"  # inside the input, which must not matter
    old = uploads("A")
    exported(uploads.folder, out)
    before = {path: path.read_bytes() for path in out.glob("*/*.parquet")}
    old.rename(old.with_name("renamed.etdump.gz"))
    new = uploads("B")
    decoded = []
    decode = parts.decode
    monkeypatch.setattr(
        parts, "decode", lambda all: decode(decoded.append(t.source.name) or t for t in all)
    )

    counts = exported(uploads.folder, out)
    assert (counts.added, counts.known, counts.other_files, decoded) == (1, 1, 0, [new.name])
    assert all(path.read_bytes() == data for path, data in before.items())
    monkeypatch.setattr(parts, "_read", lambda source: pytest.fail(f"{source} was read again"))
    assert exported(uploads.folder, out).known == 2
    assert sorted(row["device"] for row in rows(out, "traces")) == ["A", "B"]


def test_bad_files_are_named_and_skipped(uploads, tmp_path):
    good = uploads("A")
    shutil.copytree(TRACES / "damaged", uploads.folder / "bad")
    (uploads.folder / "cut.etdump.gz").write_bytes(good.read_bytes()[:-20])
    (uploads.folder / "notes.txt").write_text("not a trace")
    (uploads.folder / ".upload.etdump").write_text("in progress")
    (uploads.folder / "loop").symlink_to(uploads.folder)
    result = etprof("export", uploads.folder, "-o", tmp_path / "out")
    assert result.returncode == 0
    assert "Added 1 trace" in result.stdout
    assert "5 skipped; 1 not traces" in result.stdout
    for name in "cut.etdump.gz", *(path.name for path in (TRACES / "damaged").iterdir()):
        assert name in result.stderr


def test_a_name_that_is_not_utf8_is_exported(uploads, tmp_path):
    try:
        uploads("A").rename(uploads.folder / os.fsdecode(b"caf\xe9.etdump"))
    except (OSError, UnicodeError):
        pytest.skip("this file system wants UTF-8")
    exported(uploads.folder, tmp_path / "out")
    assert rows(tmp_path / "out", "traces")[0]["file"] == "caf\ufffd.etdump"


def test_a_file_that_was_still_being_written_is_read_when_it_is_whole(uploads, tmp_path):
    path = uploads("A")
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    assert exported(uploads.folder, tmp_path / "out").skipped == 1
    path.write_bytes(whole)
    assert exported(uploads.folder, tmp_path / "out").added == 1


def snapshot(folder, runs, fate="kept"):
    content = run(op("add", 500)), *[run(op("add", 500), fate=fate)] * (runs - 1)
    return write_trace(folder / f"{runs}.etdump", *content, capture_id="one")


@pytest.mark.parametrize("fate", ["kept", "counted", "dropped"])
@pytest.mark.parametrize("arrivals", [[(50, 100)], [(50,), (100,)], [(100,), (50,)]], ids=str)
def test_of_two_snapshots_of_one_capture_only_the_later_counts(uploads, tmp_path, arrivals, fate):
    out = tmp_path / "out"
    uploads("Other")
    for sizes in arrivals:
        for runs in sizes:
            snapshot(uploads.folder, runs, fate)
        counts = exported(uploads.folder, out)
    kept = 100 if fate == "kept" else 1
    assert counts.replaced == 1
    assert len(arrivals) > 1 or (counts.added, counts.runs) == (2, kept + 1)
    assert sorted(row["all_runs"] for row in rows(out, "counts")) == [1, 100]
    assert len(rows(out, "runs")) == kept + 1
    assert {row["trace_id"] for row in rows(out, "events")} == {
        row["trace_id"] for row in rows(out, "traces")
    }
    again = exported(uploads.folder, out)
    assert (again.added, again.known, again.replaced) == (0, 3, 0)


def test_an_export_that_holds_both_snapshots_is_read_without_the_earlier(
    uploads, tmp_path, monkeypatch
):
    for runs in 50, 100:
        snapshot(uploads.folder, runs)
    with monkeypatch.context() as patch:
        patch.setattr("etprof._commands.fleet.exporting.export.earlier_snapshots", lambda *_: [])
        assert exported(uploads.folder, tmp_path / "out").runs == 150
    assert analyse_fleet(tmp_path / "out", ["device"], 20).runs == 100
    assert exported(uploads.folder, tmp_path / "out").replaced == 1


def test_copies_in_different_batches_count_once(tmp_path):
    folder = many_traces(tmp_path / "in", 250)
    shutil.copy(folder / "0.etdump", folder / "z.etdump")
    workers = SimpleNamespace(count=2, map=map)
    counts = export([folder], tmp_path / "out", workers)
    assert (counts.added, counts.runs, counts.known) == (250, 250, 1)
    assert len(list(tmp_path.glob("out/runs/*"))) == 2
    for table in "runs", "counts", "traces":
        assert len(rows(tmp_path / "out", table)) == 250
    assert "z.etdump" not in {row["file"] for row in rows(tmp_path / "out", "traces")}


def test_fleet_follows_a_folder_of_uploads_as_files_come_and_go(uploads, cache):
    def runs():
        return analyse_fleet(uploads.folder, ["device"], 20).runs

    other = uploads("A", convs=[5] * 3)
    snapshot(uploads.folder, 50)
    later = snapshot(uploads.folder, 100)
    assert runs() == 103
    later.unlink()
    assert runs() == 53
    other.write_bytes(trace_bytes(run(op("add", 5)), capture_id="another"))
    assert runs() == 51
    assert len(list(uploads.folder.iterdir())) == 2

    (stale := cache / "unused").mkdir()
    os.utime(stale, (0, 0))
    assert (runs(), stale.exists()) == (51, False)


def test_deaths_losses_and_cancellations_are_exported(tmp_path):
    death = {"method": 0, "tag": "photo", "shapes": [[1, 8]], "exit_time_ms": 1_790_000_000_000}
    reasons = ["crash_native", "", "user_requested", "exit_self"]
    deaths = [{**death, "exit_reason": reason} for reason in reasons]
    methods = [{"model": "m.pte", "method": "forward"}]
    (folder := tmp_path / "in").mkdir()
    write_trace(folder / "a.etdump", capture_id="a", methods=methods, deaths=deaths)
    write_trace(folder / "b.etdump", capture_id="b", lost_runs={"spool_full": 7, "cleared": 2})
    contexts, replies = [{"method": 0, "cancelled": 3}], [{"method": 0, "cancelled": True}]
    write_trace(
        folder / "c.etdump", capture_id="c", methods=methods, contexts=contexts, generations=replies
    )
    exported(folder, out := tmp_path / "out")
    found = rows(out, "deaths")
    assert {row["exit_reason"]: row["harmless"] for row in found} == {
        "crash_native": False,
        None: False,
        "user_requested": True,
        "exit_self": True,
    }
    assert {(r["model"], r["tag"], r["shapes"], r["ended"].timestamp()) for r in found} == {
        ("m.pte", "photo", "[1,8]", 1_790_000_000)
    }
    assert {r["reason"]: r["lost_runs"] for r in rows(out, "losses")} == {
        "spool_full": 7,
        "cleared": 2,
    }
    assert [row["cancelled_runs"] for row in rows(out, "counts")] == [3]
    assert [row["cancelled"] for row in rows(out, "generations")] == [True]
    fleet = analyse_fleet(out, ["device"], 20)
    (group,) = fleet.sections[0].groups
    assert (group.died_runs, group.generations.cancelled, group.generations.count) == (2, 1, 0)
    assert (fleet.died_runs, fleet.lost_runs) == (2, {"spool_full": 7, "cleared": 2})


def test_refusals(uploads, tmp_path):
    out = tmp_path / "out"
    assert_refused(etprof("export", uploads.folder, "-o", out), uploads.folder, "no readable trace")
    trace = uploads("A")
    with pytest.raises(EtprofError, match="typo: no such trace"):
        exported(tmp_path / "typo", out)
    with pytest.raises(EtprofError, match="cannot write the export"):
        exported(trace, trace)
    with FileLock(out / ".lock"), pytest.raises(EtprofError, match="another export"):
        exported(trace, out)
    (tmp_path / "runs").mkdir()
    with pytest.raises(EtprofError, match="no export made"):
        exported(trace, tmp_path)
    (out / dataset.MARKER).write_text('{"version": 2}')
    with pytest.raises(EtprofError, match=r"version 2.*Upgrade"):
        exported(trace, out)


def test_a_part_that_was_half_published_is_ignored_then_redone(uploads, tmp_path):
    out = tmp_path / "out"
    uploads("A")
    exported(uploads.folder, out)
    complete = set(out.glob("traces/*"))
    uploads("B")
    exported(uploads.folder, out)
    (set(out.glob("traces/*")) - complete).pop().unlink()
    assert analyse_fleet(out, ["device"], 20).runs == 1
    assert exported(uploads.folder, out).added == 1
    assert sorted(row["device"] for row in rows(out, "runs")) == ["A", "B"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_a_killed_export_leaves_no_worker_and_can_be_finished(tmp_path):
    folder, out = many_traces(tmp_path / "in", 450), tmp_path / "out"
    command = [sys.executable, "-m", "etprof", "export", folder, "-o", out, "--jobs", "2"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python_harness")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(out.glob(".staging-*/part-*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=120)  # the workers share this pipe, so they have gone too
    counts = exported(folder, out)
    assert counts.added + counts.known == 450
    assert len({row["trace_id"] for row in rows(out, "runs")}) == len(rows(out, "runs")) == 450
    assert not list(out.glob(".staging-*"))


def test_processes_and_small_row_groups_give_the_same_rows(tmp_path, monkeypatch):
    folder = many_traces(tmp_path / "in", 250)
    shutil.copy(TRACES / "runtime" / "convnet_xnnpack.etdump", folder)
    exported(folder, tmp_path / "shared", jobs=2)
    monkeypatch.setattr(writer, "_ROWS_IN_MEMORY", 100)
    exported(folder, tmp_path / "alone")
    assert len(list(tmp_path.glob("shared/runs/*"))) == 2
    for table in schema.TABLES:
        assert rows(tmp_path / "shared", table) == rows(tmp_path / "alone", table)


def test_traces_that_are_decoded_together_give_the_rows_that_they_give_alone(
    uploads, tmp_path, monkeypatch
):
    def convolutions(*microkernels):
        names = (f"Convolution (NHWC, F32) {name}" for name in microkernels)
        return delegate(*(kernel(name, 1000 * len(name)) for name in names))

    other = {"method": "encode", "tag": "b", "shapes": ((1, 2),)}
    variants = [
        [run(convolutions("IGEMM #1", "IGEMM #2"))] * 2,
        [run(convolutions("GEMM #1", "IGEMM #1"))] * 3,
        [load(), run(op("add", 5)), run(op("mul", 7), **other), run(error=18, **other)],
        [run(op("add", 5), fate="counted", clock_shift_ms=5)],
    ]
    for number, runs in enumerate(variants * 3):
        facts = {"capture_id": str(number), "wall_clock_ns": 10**18 + number * 10**9}
        write_trace(uploads.folder / f"{number}.etdump", *runs, first_release=number > 8, **facts)
    shutil.copy(ROOT / "tests/formats/trace/v1.etdump", uploads.folder)
    with monkeypatch.context() as patch:
        patch.setattr(decoding, "_decode_one", lambda *_: pytest.fail("one was decoded alone"))
        exported(uploads.folder, tmp_path / "together")
    monkeypatch.setattr(decoding, "_SMALL_BYTES", 0)
    exported(uploads.folder, tmp_path / "alone")
    for table in schema.TABLES:
        assert rows(tmp_path / "together", table) == rows(tmp_path / "alone", table)


def test_an_offset_that_reaches_into_the_next_trace_is_damage(tmp_path):
    folder = many_traces(tmp_path / "in", 3)
    data = bytearray((folder / "0.etdump").read_bytes())
    size, root = struct.unpack_from("<II", data)
    struct.pack_into("<I", data, 4, root + size + -size % 8)
    (folder / "0.etdump").write_bytes(data)
    counts = exported(folder, tmp_path / "out")
    assert (counts.added, counts.skipped) == (2, 1)


def test_spark_gives_the_same_rows(uploads, tmp_path):
    if not find_spec("pyspark"):
        missing('the "spark" extra is not installed')
    shutil.copy(uploads("A", convs=[5, 6, 7]), uploads.folder / "copy.etdump")
    shutil.copytree(TRACES / "forms", uploads.folder / "forms")
    shutil.copytree(TRACES / "damaged", uploads.folder / "damaged")
    many_traces(uploads.folder / "many", 210)
    local = exported(uploads.folder, tmp_path / "local")
    result = etprof(
        *("export", uploads.folder, "-o", tmp_path / "spark", "--spark", "local[2]"),
        env={"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_SUBMIT_ARGS": _NO_WEB_UI},
        cwd=tmp_path,
    )
    assert f"Added {local.added} traces" in result.stdout, result.stderr
    assert "truncated.etdump" in result.stderr
    for table in schema.TABLES:
        assert rows(tmp_path / "spark", table) == rows(tmp_path / "local", table)


_NO_WEB_UI = "--conf spark.ui.enabled=false pyspark-shell"


def test_the_manual_lists_every_column():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "formats.md").read_text("utf-8")))
    assert {name for table in schema.TABLES.values() for name in table.names} <= documented


def test_an_export_of_version_1_is_read_whole_and_extended(uploads, tmp_path):
    out = shutil.copytree(ROOT / "tests" / "formats" / "export" / "v1", tmp_path / "v1")
    before = {table: pq.read_table(out / table) for table in ("events", "runs", "traces")}
    uploads("New", facts={"tag": "photo"}, capture_id="new")
    exported(uploads.folder, out)
    for table, stored in before.items():
        [added] = (out / table).glob(f"{schema.PART_PREFIX}*")
        assert pq.read_schema(added).remove_metadata() == schema.TABLES[table]
        assert all(field == schema.TABLES[table].field(field.name) for field in stored.schema)
        # Queries that were written for the old folder still run.
        count = stored.num_rows + pq.read_metadata(added).num_rows
        assert pq.read_table(out / table).shape == (count, stored.num_columns)
        assert len(duckdb.sql(f"SELECT * FROM '{out}/{table}/*.parquet'").fetchall()) == count
    tags = {g.label: g.runs for g in analyse_fleet(out, ["tag"], 20).sections[0].groups}
    assert tags == {"(unknown)": 6, "photo": 1}
    (section,) = analyse_fleet(out, ["device"], 20).sections
    assert [group.label for group in section.groups] == ["Slow", "New", "Fast"]
    assert section.groups[0].gap.operators[0].name == "native_call_where.self_out"
