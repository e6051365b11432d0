"""App processes, which are JVMs."""

import os
import socket
import subprocess
import time
from contextlib import suppress


def java(state, main, package, *arguments):
    """The command and environment of a process of `package`."""
    settings = state.settings
    quick_start = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
    command = [settings["java"], *quick_start, "-cp", settings["classpath"], f"standin.{main}"]
    command += [state.files_folder(package), *arguments]
    return {"args": command, "env": {**os.environ, "LC_ALL": "C.UTF-8"}, "cwd": state.root}


def call(state, package, line):
    """Send a line to the running app, and return a file of its answer."""
    with socket.socket(socket.AF_UNIX) as binder:
        binder.connect(str(_socket(state, package)))
        binder.sendall(f"{line}\n".encode())
        return binder.makefile("rb")


def is_running(state, package):
    try:
        with call(state, package, "ping") as answer:
            return bool(answer.read())
    except OSError:
        return False


def start(state, package, provider, model=None):
    path = _socket(state, package)
    path.unlink(missing_ok=True)
    log = state.root / f"{package}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            **java(state, "AppProcess", package, provider, path, *filter(None, [model])),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    while not is_running(state, package):
        if process.poll() is not None:
            raise RuntimeError(f"{package} did not start: {log.read_text()}")
        time.sleep(0.02)
    return process


def kill(state, package):
    with suppress(OSError), call(state, package, "kill") as answer:
        answer.read()


def _socket(state, package):
    return state.root / f"{package}.sock"
