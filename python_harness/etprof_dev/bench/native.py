"""Building and driving the C++ benchmark programs in bench/cpp."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from etprof._base.errors import EtprofError
from etprof._build.native import build_native


@cache
def program(name: str) -> Path:
    folder = build_native("bench", [name], {"ETPROF_BENCH": "ON", "ETPROF_JNI": "OFF"})
    return folder / "bin" / name


@contextmanager
def model_arguments(model: Path) -> Iterator[list[Path]]:
    """The model, then a file of raw bytes for each input in the .npz beside it."""
    with TemporaryDirectory() as folder, np.load(model.with_suffix(".npz")) as arrays:
        count = sum(name.startswith("input") for name in arrays)
        files = [Path(folder) / f"input{index}" for index in range(count)]
        for file in files:
            arrays[file.name].tofile(file)
        yield [model, *files]


class Timer:
    """One model in a process of its own, on one thread. bench/cpp/timer.cpp lists the commands."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def ask(self, command: str, *arguments: int | Path) -> list[float]:
        assert self._process.stdin and self._process.stdout
        print(command, *(arguments or [0]), sep="\n", file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        if not reply:
            raise EtprofError(f"The native benchmark stopped at '{command}'. Its reason is above.")
        return [float(word) for word in reply.split()]

    def ns_per_run(self, subject: str, runs: int) -> float:
        """The CPU time of one round. The subject "module" is `Module::forward` with no tracer."""
        return self.ask(subject, runs)[0]

    def save_etdumpgen_trace(self, runs: int, path: Path) -> None:
        """Write what ExecuTorch's own ETDumpGen records of a load and that many runs."""
        self.ask("save", runs, path)

    def runs_in(self, seconds: float, subject: str) -> int:
        """Warm `subject` up, and say how many of its runs take that long."""
        self.ns_per_run(subject, 3)
        runs = max(1, round(seconds * 1e9 / self.ns_per_run(subject, 3)))
        return max(1, round(seconds * 1e9 / self.ns_per_run(subject, runs)))


@contextmanager
def timer(model: Path) -> Iterator[Timer]:
    with (
        model_arguments(model) as arguments,
        subprocess.Popen(
            [program("etprof_timer"), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as process,
    ):
        yield Timer(process)
