"""Debian's adbd and adb server. README.md says why they must only ever be started from here."""

import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

from devices.phone import HERE, PYTHON
from etprof._base.project import cache_dir
from etprof._build.toolchain.native import compiler
from support.debian import debian_packages
from support.paths import ROOT
from support.tools import missing, need_program

_LISTENING = "0A"
_SHELL_USER = 2000
_LIBRARIES = ("base", "boringssl", "cutils", "log", "ziparchive")
_PACKAGES = ["adbd", "adb", *(f"android-lib{name}" for name in _LIBRARIES)]
_EXTRAS = ["mksh", "toybox", "libusb-1.0-0", "libudev1"]
#: As `adb connect` does, which would start a server if it took ours for another version.
_CONNECT = """
import socket, sys
request = b"host:connect:" + sys.argv[2].encode()
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
    server.sendall(b"%04x%b" % (len(request), request))
    answer = server.makefile("rb").read()
assert b"connected to" in answer, answer
"""


class Island:
    """A network namespace that holds nothing but loopback."""

    def __init__(self, folder):
        for name in ("unshare", "ip", "bwrap"):
            need_program(name)
        self._packages = debian_packages("adbd-34", "bookworm-backports", _PACKAGES)
        self._extras = debian_packages("adbd-extras", "bookworm", _EXTRAS)
        self._folder = folder
        self._confine = folder / "confine"
        subprocess.run(
            [compiler(), "-std=c++17", HERE / "confine.cpp", "-o", self._confine], check=True
        )
        is_root = os.geteuid() == 0
        # `cat` keeps the namespace until our end of its pipe closes, even if we are killed.
        self._keeper = subprocess.Popen(
            [
                *["unshare", "--net", *([] if is_root else ["--map-root-user"])],
                *["sh", "-c", "ip link set lo up && echo up && exec cat"],
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        if not self._keeper.stdout.readline():
            missing("this system does not allow network namespaces")
        self._proc = Path(f"/proc/{self._keeper.pid}")
        assert (self._proc / "ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        self._enter = [need_program("nsenter"), f"--target={self._keeper.pid}", "--net"]
        self._enter += [] if is_root else ["--user", "--preserve-credentials"]
        self._ports = count(6001)
        self._daemons = []

    def start_adbd(self, phone):
        """Return its address. It can install and run apps if `phone` has a JVM."""
        port = next(self._ports)
        phone.configure(data="/data")
        for_apps = []
        if "java" in phone.settings:
            aapt, apksigner = (Path(need_program(name)).resolve() for name in ("aapt", "apksigner"))
            phone.configure(aapt=str(aapt), apksigner=str(apksigner))
            for_apps = [Path(phone.settings["java"]).parents[1], aapt.parent, apksigner.parent]
        mounts = ["--bind", phone.root / "data", "/data", "--bind", phone.root, phone.root]
        # Android's own shell and tools, and no others on the PATH.
        mounts += ["--ro-bind", self._extras / "bin/mksh", "/bin/sh"]
        mounts += ["--symlink", "/usr/bin/bash", "/bin/bash"]  # for apksigner
        toybox = self._extras / "bin/toybox"
        for name in subprocess.check_output([toybox], text=True).split():
            if not (phone.bin / name).exists():
                (phone.bin / name).symlink_to(toybox)
        settings = {"ADBD_PORT": port, "PATH": phone.bin}
        self._start(["usr/sbin/adbd"], port, settings, mounts, *for_apps)
        return f"127.0.0.1:{port}"

    def start_server(self, *addresses):
        """Return the port of an adb server that holds these devices, and looks for no others."""
        port = next(self._ports)
        settings = {"HOME": "/tmp", "ADB_USB": 0, "ADB_MDNS": 0, "ADB_EMU": 0}
        self._start(["usr/bin/adb", "-P", port, "server", "nodaemon"], port, settings, [])
        for address in addresses:
            self.python("-c", _CONNECT, port, address, check=True)
        return port

    def python(self, *arguments, env=None, **options):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 540, **options}
        return subprocess.run(**self._python(arguments, env), **options)

    def run(self, command, **options):
        return subprocess.run([*self._enter, *command], capture_output=True, text=True, **options)

    def start_python(self, *arguments, **options):
        return subprocess.Popen(**self._python(arguments, None), **options)

    def etprof(self, *arguments, **options):
        return self.python("-m", "etprof", *arguments, **options)

    def is_listening(self, port):
        tables = [
            path for path in (self._proc / "net/tcp", self._proc / "net/tcp6") if path.exists()
        ]
        rows = [line.split() for path in tables for line in path.read_text().splitlines()]
        return any(row[1].endswith(f":{port:04X}") and row[3] == _LISTENING for row in rows)

    def close(self):
        for process in (*self._daemons, self._keeper):
            process.kill()
            process.communicate()

    def _python(self, arguments, env):
        paths = os.pathsep.join(str(ROOT / name) for name in ("python_harness", "tests/python"))
        return {
            "args": [*self._enter, sys.executable, *map(str, arguments)],
            "env": {**os.environ, "PYTHONPATH": paths, **(env or {})},
        }

    def _start(self, command, port, settings, mounts, *also_readable):
        [android] = self._packages.glob("usr/lib/*/android")
        libraries = f"{android}:{self._extras}/usr/lib/{android.parent.name}"
        sandbox = ["bwrap", "--die-with-parent", "--unshare-pid", "--cap-drop", "ALL"]
        sandbox += ["--unshare-user", "--uid", _SHELL_USER, "--gid", _SHELL_USER]
        sandbox += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", *mounts]
        system = ["/usr", "/lib", "/lib64", "/sys/devices/system/cpu"]
        system += ["/etc/passwd", "/etc/group", "/etc/alternatives", *Path("/etc").glob("java-*")]
        for path in (*system, PYTHON.parents[1], ROOT, cache_dir(), self._confine, *also_readable):
            sandbox += ["--ro-bind-try", path, path]
        sandbox += ["--chdir", "/", "--clearenv"]
        for name, value in {**settings, "LD_LIBRARY_PATH": libraries}.items():
            sandbox += ["--setenv", name, value]
        program = [self._confine, self._packages / command[0], *command[1:]]
        log = self._folder / f"{port}.log"
        with log.open("wb") as output:
            daemon = subprocess.Popen(
                list(map(str, [*self._enter, *sandbox, *program])),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._daemons.append(daemon)
        deadline = time.monotonic() + 60
        while not self.is_listening(port):
            if daemon.poll() is not None or time.monotonic() > deadline:
                missing(f"{command[0]} did not start: {log.read_text()}")
            time.sleep(0.02)
