"""An S3 server, an emulator of Cloud Storage and a Spark cluster, on free loopback ports."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from etprof._build.toolchain.packages import CondaPackage
from support.paths import ROOT
from support.tools import missing

SEAWEEDFS = CondaPackage("seaweedfs", "4.18", with_dependencies=False)
HOST = "127.0.0.1"
_KEY, _SECRET = "test-key", "test-secret"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def wait_until(is_done, what, *processes):
    deadline = time.monotonic() + 300
    while not (result := is_done()):
        assert time.monotonic() < deadline, f"timed out before {what}"
        assert all(each.poll() is None for each in processes), f"a process ended before {what}"
        time.sleep(0.05)
    return result


def kill(process):
    """With its children, which are in the process group that it leads."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def _started(command, log, env=None):
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=env,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        kill(process)


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


@contextmanager
def s3_server(folder):
    """Yields variables that give the endpoint and the keys, so that no client looks for any."""
    if sys.platform != "linux":
        missing("the S3 server is fetched for Linux only")
    identity = {"credentials": [{"accessKey": _KEY, "secretKey": _SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [{"name": "test", **identity}]}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.{port}" for part in parts for port in ("port", "port.grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [SEAWEEDFS.fetch() / "bin" / "weed", "server", f"-dir={folder}", f"-ip={HOST}"]
    command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
    command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=100", "-volume.minFreeSpace=0"]
    command += ["-master.raftHashicorp", "-master.electionTimeout=1s"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with _started(command, folder / "log", {"HOME": str(folder)}) as server:
        wait_until(lambda: _listens(ports["s3.port"]), "the S3 server listened", server)
        yield {
            **dict.fromkeys(
                ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), f"http://{HOST}:{ports['s3.port']}"
            ),
            "AWS_ACCESS_KEY_ID": _KEY,
            "AWS_SECRET_ACCESS_KEY": _SECRET,
            "AWS_SESSION_TOKEN": "",
            **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1"),
            **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull),
            "AWS_EC2_METADATA_DISABLED": "true",
            **dict.fromkeys(("NO_PROXY", "no_proxy"), HOST),
        }


@contextmanager
def gcs_emulator(folder, bucket):
    """Yields its address."""
    if not find_spec("gcp_storage_emulator"):
        missing('the "dev" extra is not installed')
    [port] = free_ports(1)
    command = [sys.executable, "-m", "gcp_storage_emulator", "start", "--in-memory"]
    command += ["--host", HOST, "--port", port, "--default-bucket", bucket]
    with _started(command, folder / "log") as server:
        wait_until(lambda: _listens(port), "the emulator listened", server)
        yield f"http://{HOST}:{port}"


class SparkCluster:
    """A standalone master with two workers, each of which has one core."""

    def __init__(self, stack, folder):
        if not (spec := find_spec("pyspark")):
            missing('the "spark" extra is not installed')
        home = Path(spec.origin).parent
        #: For the driver too. Executors inherit it from their workers.
        self.env = {
            "SPARK_HOME": str(home),
            **dict.fromkeys(("SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"), HOST),
            "SPARK_LOCAL_DIRS": str(folder),
            "PYSPARK_PYTHON": sys.executable,
            "PYSPARK_SUBMIT_ARGS": "--conf spark.ui.enabled=false pyspark-shell",
            "PYTHONPATH": str(ROOT / "python_harness"),
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
            # These JVMs do little, so optimising their code would be most of their work.
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        }
        [port] = free_ports(1)
        self.master = f"spark://{HOST}:{port}"

        def start(name, role, *arguments):
            command = [home / "bin" / "spark-class", f"org.apache.spark.deploy.{role}"]
            command += ["--host", HOST, "--webui-port", 0, *arguments]
            return stack.enter_context(
                _started(command, folder / f"{name}.log", os.environ | self.env)
            )

        master = start("master", "master.Master", "--port", port)
        wait_until(lambda: _listens(port), "the master listened", master)
        self._workers = {
            work: start(work.name, "worker.Worker", "-c", 1, "-m", "1G", "-d", work, self.master)
            for work in (folder / "first", folder / "second")
        }
        wait_until(
            lambda: (folder / "master.log").read_text().count("Registering worker") >= 2,
            "both workers registered",
            master,
            *self._workers.values(),
        )

    def kill_a_worker_in_its_task(self, driver):
        def busy_worker():
            busy = (work for work in self._workers if any(map(_ran_task, work.glob("*/*/stderr"))))
            return self._workers.get(next(busy, None))

        kill(wait_until(busy_worker, "a task ran", driver))

    def has_retried_a_task(self):
        logs = (log.read_text() for work in self._workers for log in work.glob("*/*/stderr"))
        return any(re.search(r"Running task \d+\.1 ", log) for log in logs)


def _ran_task(log):
    return b"Running task" in log.read_bytes()


@contextmanager
def spark_cluster(folder):
    with ExitStack() as stack:
        yield SparkCluster(stack, folder)
