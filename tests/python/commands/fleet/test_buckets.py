"""`export` and `fleet` against a real S3 server, alone and on a real Spark cluster."""

import json
import os
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
import yaml
from pyarrow import fs

from etprof import EtprofError
from etprof._commands.fleet import schema, storage
from etprof._commands.fleet.exporting.export import export
from etprof._commands.fleet.exporting.workers import Processes
from support.cloud import gcs_emulator, s3_server, spark_cluster
from support.in_process import run_etprof
from support.paths import ROOT, TRACES
from support.tools import assert_refused, etprof
from support.traces import op, run, write_trace
from support.uploads import MS, many_traces


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as env, pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        files = fs.S3FileSystem(
            access_key=env["AWS_ACCESS_KEY_ID"],
            secret_key=env["AWS_SECRET_ACCESS_KEY"],
            endpoint_override=env["AWS_ENDPOINT_URL"],
            region=env["AWS_REGION"],
            allow_bucket_creation=True,
        )
        files.create_dir("traces")
        yield files


@pytest.fixture
def home(s3, tmp_path):
    """A prefix of this test's own."""
    return f"traces/{tmp_path.name}"


@pytest.fixture
def fetched(monkeypatch):
    """The addresses that were opened in a bucket."""
    addresses, original = [], storage.BucketPath.open
    monkeypatch.setattr(
        storage.BucketPath, "open", lambda self: addresses.append(self.address) or original(self)
    )
    return addresses


def put(s3, folder, prefix):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        with s3.open_output_stream(f"{prefix}/{path.relative_to(folder)}", None) as stream:
            stream.write(path.read_bytes())
    shutil.rmtree(folder)
    folder.mkdir()


def rows(folder, table, files=None):
    found = pq.read_table(f"{folder}/{table}", filesystem=files).to_pylist()
    return sorted(found, key=repr)


def exported(source, output):
    return export([source], output, Processes(1))


def test_an_export_between_buckets_equals_a_local_one_and_fetches_only_new_files(
    s3, home, uploads, tmp_path, fetched
):
    uploads("A", convs=[5, 6]).rename(uploads.folder / "a b+é%20?#.etdump.gz")
    (uploads.folder / "deep").mkdir()
    uploads("B").rename(uploads.folder / "deep" / "no-suffix")
    uploads("Hidden").rename(uploads.folder / "deep" / ".in-progress")
    (uploads.folder / "notes.txt").write_text("not a trace")
    local = exported(uploads.folder, tmp_path / "local")
    put(s3, uploads.folder, f"{home}/in")
    source, output = f"s3://{home}/in/", f"s3://{home}/in/export"
    assert exported(source, output) == local
    for table in schema.TABLES:
        assert rows(f"{home}/in/export", table, s3) == rows(tmp_path / "local", table)

    write_trace(uploads.folder / "new.etdump", run(op("add", MS)), capture_id="new")
    put(s3, uploads.folder, f"{home}/in")
    fetched.clear()
    counts = exported(source, output)
    assert (counts.added, counts.known, counts.other_files) == (1, 2, 1)
    assert [name for name in fetched if "/export/" not in name] == [f"{source}new.etdump"]
    assert not [name for name in storage.locate(output).names() if name.startswith(".")]


@pytest.mark.parametrize("of_parquet", [False, True])
def test_fleet_reads_a_bucket_and_fetches_only_what_is_new(s3, home, uploads, fetched, of_parquet):
    def upload(name, runs):
        write_trace(uploads.folder / name, *[run(op("add", MS))] * runs, capture_id=name[0])
        put(s3, uploads.folder, f"{home}/in")
        if of_parquet:
            exported(f"s3://{home}/in", f"s3://{home}/out")

    def runs():
        fetched.clear()
        address = f"s3://{home}/{'out' if of_parquet else 'in'}"
        return json.loads(run_etprof("fleet", address, "--format", "json").stdout)["runs"]

    upload("a.etdump", 3)
    assert runs() == 3
    old = {name for name in fetched if not name.endswith(".json")}
    upload("b.etdump", 4)
    assert runs() == 7
    assert old and fetched and not old & set(fetched)
    upload("b-later.etdump", 9)
    assert runs() == 12


def test_one_export_at_a_time_writes_to_a_bucket(s3, home, uploads, monkeypatch):
    uploads("A")
    output = f"s3://{home}/out"
    with storage.locate(output).lock(), pytest.raises(EtprofError, match="another export"):
        exported(uploads.folder, output)
    s3.open_output_stream(f"{home}/out/.lock-of-a-killed-export").close()
    with pytest.raises(EtprofError, match="another export"):
        exported(uploads.folder, output)
    monkeypatch.setattr(storage, "_ABANDONED_NS", 0)
    assert exported(uploads.folder, output).added == 1


def test_a_bad_address_or_key_gets_one_message(s3, home, uploads):
    uploads("A")
    assert_refused(run_etprof("fleet", f"s3://{home}/typo"), f"s3://{home}/typo", "no such")
    assert_refused(run_etprof("fleet", "s3a://traces/in"), "s3://BUCKET")
    refused = run_etprof("export", uploads.folder, "-o", "s3://key:hunter2@traces/out")
    assert_refused(refused, "no keys")
    assert "hunter2" not in refused.stderr
    wrong = {"AWS_SECRET_ACCESS_KEY": "wrong"}
    assert_refused(etprof("fleet", f"s3://{home}", env=wrong), f"s3://{home}", "access")


def test_cloud_storage_holds_uploads_and_an_export(uploads, tmp_path, monkeypatch, fetched):
    with gcs_emulator(tmp_path, bucket="traces") as address:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", address)
        for device in "AB":
            path = uploads(device, convs=[5, 6])
            with storage.locate(f"gs://traces/in/{path.name}").create() as file:
                file.write(path.read_bytes())
            fetched.clear()
            assert exported("gs://traces/in", "gs://traces/out").added == 1
            assert [name for name in fetched if "/in/" in name] == [f"gs://traces/in/{path.name}"]
        printed = run_etprof("fleet", "gs://traces/out").stdout
    assert printed == run_etprof("fleet", uploads.folder).stdout != ""


def test_the_nightly_workflows_commands_fail_a_worse_release(s3, home, monitored, tmp_path):
    put(s3, shutil.copytree(monitored / "planted", tmp_path / "copy"), f"{home}/uploads")
    workflow = yaml.safe_load((ROOT / "examples/workflows/nightly-release.yml").read_bytes())
    steps = [step.get("run", "") for step in workflow["jobs"]["verdict"]["steps"]]
    env = {"BUCKET": f"s3://{home}", "GITHUB_STEP_SUMMARY": "summary", "ETPROF_CACHE": "cache"}
    env |= {"PYTHONPATH": str(ROOT / "python_harness"), "PYTHON": sys.executable}
    statuses = [
        subprocess.call(
            f'"$PYTHON" -m {step.replace("28d", "2020-01-01")}',  # The uploads are older than that.
            shell=True,
            env=os.environ | env,
            cwd=tmp_path,
        )
        for step in steps
        if step.startswith("etprof ")
    ]
    assert statuses == [0, 0, 1]
    for name in "summary", "release.html":
        assert "Galaxy A54" in (tmp_path / name).read_text("utf-8")


def test_a_spark_cluster_gives_the_same_rows_also_when_a_worker_is_killed(
    s3, home, uploads, tmp_path
):
    shutil.copy(uploads("A", convs=[5, 6, 7]), uploads.folder / "z-copy.etdump")
    shutil.copytree(TRACES / "forms", uploads.folder / "forms")
    shutil.copytree(TRACES / "damaged", uploads.folder / "damaged")
    many_traces(uploads.folder / "many", int(os.environ.get("ETPROF_SPARK_UPLOADS", 210)))
    put(s3, uploads.folder, f"{home}/in")
    local = exported(f"s3://{home}/in", tmp_path / "local")
    with spark_cluster(tmp_path) as cluster:
        command = [sys.executable, "-m", "etprof", "export", f"s3://{home}/in"]
        command += ["-o", f"s3://{home}/out", "--spark", cluster.master]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            command, env=os.environ | cluster.env, cwd=tmp_path, **pipes
        ) as driver:
            try:
                cluster.kill_a_worker_in_its_task(driver)
                printed, log = driver.communicate(timeout=400)
            finally:
                driver.kill()
    assert f"Added {local.added:,} traces with {local.runs:,} runs" in printed, log
    assert "worker lost" in log, log
    assert cluster.has_retried_a_task()
    assert "truncated.etdump" in log
    for table in schema.TABLES:
        assert rows(f"{home}/out", table, s3) == rows(tmp_path / "local", table)
