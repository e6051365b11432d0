"""The Android side of a test device: its files, its commands and its apps."""

import os
import platform
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from devices.system import apps, manifest
from devices.system.state import State
from etprof._build.toolchain.cross import TARGETS
from support.debian import debian_packages
from support.paths import ROOT
from support.tools import need_program

HERE = Path(__file__).parent
PYTHON = Path(sys.executable).resolve()
APP = "com.example.shop"

_COMMANDS = ("am", "content", "dumpsys", "getprop", "logcat", "pm", "run-as")


def emulator(machine):
    """Unpacked, not installed: Debian's package would register itself with the kernel."""
    name = f"qemu-{machine}-static"
    if installed := shutil.which(name):
        return installed
    return debian_packages("qemu-user-static", "bookworm", ["qemu-user-static"]) / "usr/bin" / name


class Phone(State):
    def __init__(self):
        # Not under pytest's folder, whose paths are too long for the apps' sockets.
        super().__init__(Path(tempfile.mkdtemp(prefix="etprof-")).resolve())
        self.tmp = self.root / "data" / "local" / "tmp"
        self.bin = self.root / "bin"
        self.tmp.mkdir(parents=True)
        self.bin.mkdir()
        for name in _COMMANDS:
            command = [
                "/usr/bin/env",
                f"PYTHONPATH={HERE.parent}",
                PYTHON,
                "-S",
                "-m",
                "devices.system",
            ]
            words = shlex.join(map(str, [*command, self.root, name]))
            self.replace_command(name, f'exec {words} "$@"')
        self.configure(
            data=str(self.root / "data"),
            manifest=str(ROOT / "android/testapp/src/main/AndroidManifest.xml"),
            properties={
                "ro.build.version.release": "14",
                "ro.build.version.sdk": "34",
                "ro.product.cpu.abilist": "arm64-v8a,armeabi-v7a",
                "ro.product.model": "Stand-in 8",
                "ro.serialno": os.urandom(6).hex(),
            },
        )
        self._processes = []

    def set_properties(self, properties):
        self.configure(properties={**self.settings["properties"], **properties})

    def run_programs(self, abi="arm64-v8a", emulator_flags=()):
        """Let the shell start programs for `abi`, in a root that holds no library but theirs.

        The kernel cannot start them itself, so `env -i` does, which the harness puts first.
        `emulator_flags` are qemu's, such as `-cpu cortex-a53`.
        """
        self.set_properties({"ro.product.cpu.abilist": abi})
        data = self.root / "data"
        root = [need_program("bwrap"), "--die-with-parent", "--unshare-user", "--clearenv"]
        root += ["--bind", data, "/data", "--bind", data, data, "--dev", "/dev"]
        for facts in ("/proc", "/sys/devices/system/cpu"):
            root += ["--ro-bind", facts, facts]
        qemu = []
        if (machine := TARGETS[abi].machine) != platform.machine() or emulator_flags:
            root += ["--ro-bind", emulator(machine), "/cpu"]
            qemu = ["/cpu", *emulator_flags]
        start = f'{shlex.join(map(str, root))} --setenv "${{setting%%=*}}" "${{setting#*=}}"'
        self.replace_command("env", f'setting=$2; shift 2; exec {start} {shlex.join(qemu)} "$@"')

    def replace_command(self, name, script):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def add_release_app(self, edit=lambda provider: provider):
        """Install an app that opts in with the very lines that the manual gives."""
        page = (ROOT / "docs" / "app.md").read_text()
        provider = re.search(r"```xml\n(.*?)```", page, re.DOTALL)[1]
        self.register(
            manifest.from_text(
                f'<manifest xmlns:android="android" package="{APP}"><application>'
                f"{edit(provider).replace('${applicationId}', APP)}</application></manifest>"
            )
        )

    def open_app(self, model):
        """Start the release app, which runs `model` over and over."""
        [provider] = self.packages()[APP]["providers"]
        self._processes.append(apps.start(self, APP, provider["name"], model))

    def ask_app(self, line):
        """Have the release app's own code do something: see AppProcess.java."""
        with apps.call(self, APP, line) as answer:
            return answer.read()

    def close(self):
        for package in self.packages():
            apps.kill(self, package)
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self.root)
