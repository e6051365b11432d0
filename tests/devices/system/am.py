"""`am`, after Instrument.java and ActivityManagerService."""

import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote_plus

from devices.system import apps

_RESULT_OK = -1


def am(state, action, *arguments):
    if action == "force-stop":
        return apps.kill(state, *arguments)
    assert action == "instrument" and {"-w", "-r"} <= set(arguments), arguments
    component = arguments[-1]
    extras = {arguments[i + 1]: arguments[i + 2] for i, a in enumerate(arguments) if a == "-e"}
    package, _, name = component.partition("/")
    declared = state.packages().get(package, {}).get("instrumentations", [])
    if name not in [each["name"] for each in declared if each["targetPackage"] == package]:
        return _report_unknown(component)
    apps.kill(state, package)
    match state.settings.get("instrumentation_fault"):
        case None:
            _run(state, package, name, extras)
        case "crash":
            _report_crash(state, "Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0")
        case "system crash":
            text = "INSTRUMENTATION_ABORTED: System has crashed."
            print(f"onError: commandError=false message={text}\n{text}")
        case "no results":
            _report_finished(_RESULT_OK, {})
        case "hang":
            time.sleep(60)
        case fault:
            assert fault == "no output"
    return 0


def _run(state, package, name, extras):
    if (data := state.settings["data"]) != "/data":
        # With no mount namespace, the paths in the job have to be moved as well.
        job = Path(extras["job"])
        old, new = (quote_plus(f"{root}/local/tmp/") for root in ("/data", data))
        job.write_text(job.read_text().replace(old, new))
    words = [word for pair in extras.items() for word in pair]
    done = subprocess.run(
        **apps.java(state, "InstrumentedProcess", package, name, *words),
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode != 0:
        _report_crash(state, done.stderr)
    else:
        code, *fields = done.stdout.split("\0")[:-1]
        _report_finished(code, dict(zip(fields[::2], fields[1::2], strict=True)))


def _report_finished(code, results):
    for key in sorted(results):
        print(f"INSTRUMENTATION_RESULT: {key}={results[key]}")
    print(f"INSTRUMENTATION_CODE: {code}")


def _report_crash(state, log):
    with (state.root / "crash.log").open("a") as buffer:
        for line in log.splitlines():
            print(time.strftime("%m-%d %H:%M:%S.999"), f"F/libc    : {line}", file=buffer)
    _report_finished(0, {"shortMsg": "Process crashed."})


def _report_unknown(component):
    unknown = f"Unable to find instrumentation info for: ComponentInfo{{{component}}}"
    print(f"onError: commandError=true message=INSTRUMENTATION_FAILED: {component}")
    print(f"INSTRUMENTATION_STATUS: Error={unknown}")
    print("INSTRUMENTATION_STATUS: id=ActivityManagerService")
    print("INSTRUMENTATION_STATUS_CODE: -1")
    print(f"android.util.AndroidException: INSTRUMENTATION_FAILED: {component}", file=sys.stderr)
    print("\tat com.android.commands.am.Instrument.run(Instrument.java:543)", file=sys.stderr)
    return 1
