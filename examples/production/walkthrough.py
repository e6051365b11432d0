"""From `remote-config enable` to the slow operator, with local stand-ins for Firebase and a bucket.

usage: python walkthrough.py [--monitor] NEW_FOLDER

It needs etprof with its firebase and fleet extras. With --monitor the app has the monitor alone and
no native code, so the story ends at the slow inputs, on a fleet page.

Two installations run the same model. Now and then each gets a long input, and version 2.0 gets
longer ones. Every claim that this prints is checked.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import etprof
from local_firebase import LocalFirebase
from local_receiver import LocalReceiver

HERE = Path(__file__).resolve().parent
MODEL = HERE.parents[1] / "tests" / "models" / "similarity.pte"
JAVA = Path(os.environ["JAVA_HOME"], "bin", "java") if "JAVA_HOME" in os.environ else "java"
LONG_ROWS = {"1.0": 768, "2.0": 2048}
ROUNDS, QUICK_RUNS = 10, 49
NOTHING_WAITS = "traces waiting: 0"


class App:
    """The Java app, in a process of its own."""

    def __init__(self, process):
        self.process = process

    def ask(self, command):
        print(command, file=self.process.stdin, flush=True)
        status = self.process.stdout.readline().strip()
        if not status:
            sys.exit("The app has died.")
        return status

    def work(self, long_rows):
        for _ in range(ROUNDS):
            self.ask(f"run 2 {QUICK_RUNS}")
            self.ask(f"run {long_rows} 1")

    def wait_for(self, words):
        deadline = time.monotonic() + 120
        while words not in (status := self.ask("status")):
            if time.monotonic() > deadline:
                sys.exit(f"The app never said {words!r}. It says: {status}")
            time.sleep(0.1)
        return status


class Walkthrough:
    def __init__(self, folder, firebase, bucket, monitor):
        self.folder, self.firebase, self.bucket = folder, firebase, bucket
        self.classpath = run("classpath", *["--monitor"] * monitor).strip()
        self.app = HERE / ("MonitoredApp.java" if monitor else "DesktopApp.java")

    def remote_config(self, action, *options):
        server = ["--project", self.firebase.project, "--endpoint", self.firebase.url]
        print(run("remote-config", action, *options, "--yes", *server))

    @contextmanager
    def launch(self, version):
        """Yield a running app, and kill it afterwards."""
        settings = f"{self.firebase.url}/fetch?installation=user-{version}&version={version}"
        java = [JAVA, "-XX:TieredStopAtLevel=1", "-cp", self.classpath, self.app]
        command = [*java, MODEL, self.folder / f"phone-{version}", version, settings]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, self.bucket.url], **pipes) as process:
            try:
                yield App(process)
            finally:
                process.kill()

    def catch_slow_runs(self):
        self.remote_config(
            "enable", "--percent", "100", "--slower-than", "1ms", "--model", MODEL.name
        )
        with self.launch("1.0") as app:
            check(app.ask("fetch").startswith("recording"), "version 1.0 picks the values up")
            app.work(LONG_ROWS["1.0"])
            app.wait_for("answered 503")
        check(not self.bucket.traces(), "the bucket was down, and the app was killed meanwhile")
        with self.launch("1.0") as app:
            app.wait_for("answered 503")
            self.bucket.is_down = False
            app.wait_for(NOTHING_WAITS)
        check(self.bucket.traces(), "the next launch fails once more, retries and succeeds")

    def gather_the_fleet(self, app):
        app.ask("fetch")
        app.work(LONG_ROWS["2.0"])
        app.wait_for(NOTHING_WAITS)
        traces = list(map(etprof.read, self.bucket.traces()))
        for version in LONG_ROWS:
            own = [trace for trace in traces if trace.capture.labels["app_version"] == version]
            kept = {number for trace in own for number in trace.runs.sequence}
            slow = set(range(QUICK_RUNS, ROUNDS * (QUICK_RUNS + 1), QUICK_RUNS + 1))
            check(slow <= kept, f"all {ROUNDS} slow runs of {version} arrived; {len(kept)} in all")
        shortest = min(shortest_run_ns(trace) for trace in traces if len(trace.runs))
        check(shortest > 1e6, "no uploaded run is under the threshold")

        run("export", self.bucket.folder, "-o", self.folder / "fleet")

    def find_the_operator(self):
        fleet = ["fleet", self.folder / "fleet", "--by", "app_version"]
        print(run(*fleet))
        [section] = json.loads(run(*fleet, "--format", "json"))["sections"]
        slowest = section["groups"][0]
        check(slowest["key"]["app_version"] == "2.0", "fleet finds that 2.0 is the slower version")
        operator = slowest["gap"]["operators"][0]["name"]
        check(operator == "native_call_mm.out", f"and names the operator: {operator}")

    def find_the_inputs(self):
        page = self.folder / "fleet.html"
        fleet = ["fleet", self.folder / "fleet", "--by", "app_version", "--by", "shapes"]
        print(run(*fleet))
        [section] = json.loads(run(*fleet, "--format", "json"))["sections"]
        slowest = section["groups"][0]["key"]
        check(slowest["app_version"] == "2.0", "fleet finds that 2.0 has the slowest runs")
        check(str(LONG_ROWS["2.0"]) in str(slowest["shapes"]), "and names their inputs")
        run(*fleet, "-o", page)
        check("2.0" in page.read_text(encoding="utf-8"), f"the fleet's page is {page.name}")

    def stop_by_command(self, app):
        self.remote_config("disable")
        check("off: enable_profiling is false" in app.ask("fetch"), "disable stops it")
        self.check_silent(app)

    def stop_by_expiry(self, app):
        for span in ("3s", "10s", "60s"):  # a busy machine may miss a short one altogether
            self.remote_config("enable", "--percent", "100", "--expires", span)
            app.ask("fetch")
            if app.ask("run 2 1").startswith("recording"):
                break
        else:
            sys.exit("The app did not start again.")
        requests = len(self.firebase.requests)
        values = self.firebase.values_for("user-2.0", "2.0")
        expiry = datetime.strptime(values["etprof_expires_at"], "%Y-%m-%dT%H:%M:%S%z")
        time.sleep(max(0, expiry.timestamp() - time.time()) + 0.5)
        check(app.ask("run 2 1").startswith("off"), "the expiry alone stops it")
        app.wait_for("off: the request has expired")
        self.check_silent(app)
        check(len(self.firebase.requests) == requests, "and that took no fetch")

    def check_silent(self, app):
        app.wait_for(NOTHING_WAITS)
        before = self.bucket.traces()
        app.ask(f"run {LONG_ROWS['1.0']} 2")
        app.wait_for(NOTHING_WAITS)
        check(self.bucket.traces() == before, "slow runs are no longer uploaded")


def run(*arguments):
    words = list(map(str, arguments))
    print("$ etprof", shlex.join(words), flush=True)
    command = [sys.executable, "-m", "etprof", *words]
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def check(holds, claim):
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def shortest_run_ns(trace):
    events = trace.events
    whole_runs = events.name == trace.strings.index("Method::execute")
    return (events.end_time - events.start_time)[whole_runs].min()


def main(folder, monitor):
    folder.mkdir(parents=True)
    token = os.environ["ETPROF_ACCESS_TOKEN"] = "local-token"
    with (
        LocalFirebase("my-app", token) as firebase,
        LocalReceiver(folder / "bucket") as bucket,
    ):
        walkthrough = Walkthrough(folder, firebase, bucket, monitor)
        walkthrough.catch_slow_runs()
        with walkthrough.launch("2.0") as app:
            walkthrough.gather_the_fleet(app)
            if monitor:
                walkthrough.find_the_inputs()
            else:
                walkthrough.find_the_operator()
            walkthrough.stop_by_command(app)
            walkthrough.stop_by_expiry(app)


if __name__ == "__main__":
    *options, target = sys.argv[1:] or ["."]
    if options not in ([], ["--monitor"]) or Path(target).exists():
        sys.exit(__doc__)
    main(Path(target), monitor=bool(options))
