"""Asking the user's PyTorch environment, which runs `etprof._pytorch.worker`."""

import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import IO, Any

import numpy as np

from etprof._analysis.accuracy.agreement import OutputArrays
from etprof._base.errors import EtprofError
from etprof._pytorch.recipe import Recipe

#: The folder that holds the package `etprof`.
PACKAGE_FOLDER = Path(__file__).resolve().parents[2]

# That folder may hold etprof's dependencies too, built for another Python, so it is only borrowed.
# The working folder goes last, since a checkout named executorch there would hide the package.
_START = (
    "import sys; sys.path.sort(key=lambda folder: not folder); "
    "sys.path.insert(0, sys.argv[1]); import etprof; del sys.path[0]; "
    "from etprof._pytorch.worker import serve; serve()"
)


class PyTorchError(EtprofError):
    """PyTorch or ExecuTorch failed at one request. The next may still succeed."""


class PyTorch:
    """One process serves every request, until it crashes or is closed."""

    def __init__(self, python: Path) -> None:
        self._python = python
        self._process: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] = TemporaryFile()  # noqa: SIM115
        self._has_answered = False

    def close(self) -> None:
        self._stop()
        self._log.close()

    def eager(self, export: Path, samples: Sequence[Path], scratch: Path) -> list[OutputArrays]:
        folder = mkdtemp(dir=scratch)
        self._ask("eager", export, samples=samples, folder=folder)
        return _read_outputs(folder, len(samples))

    def changes(self, export: Path, recipe: Recipe, index: int) -> bool:
        return bool(self._ask("changes", export, recipe=recipe, index=index))

    def lower(self, export: Path, recipe: Recipe, model: Path) -> None:
        self._ask("lower", export, recipe=recipe, model=model)

    def fit(
        self,
        export: Path,
        recipe: Recipe,
        index: int,
        kinds: Sequence[str],
        samples: Sequence[Path],
        bound_db: float,
    ) -> tuple[str, ...] | None:
        """The layers for that call to skip, or None if the bound leaves too few to quantise."""
        skip = self._ask(
            "fit", export, recipe=recipe, index=index, kinds=kinds, samples=samples, bound=bound_db
        )
        return None if skip is None else tuple(skip)

    def simulate(self, export: Path, recipe: Recipe, samples: Sequence[Path]) -> list[float]:
        """Each sample's SQNR."""
        return list(self._ask("simulate", export, recipe=recipe, samples=samples))

    def layer_errors(
        self, export: Path, quantised: Path, samples: Sequence[Path], most: int, scratch: Path
    ) -> tuple[dict[str, Any], list[OutputArrays]]:
        """The ranking, and the simulated outputs."""
        folder = mkdtemp(dir=scratch)
        found = self._ask(
            "layer_errors", export, quantised=quantised, samples=samples, most=most, folder=folder
        )
        return found, _read_outputs(folder, len(samples))

    def _ask(self, action: str, export: Path, **arguments: object) -> Any:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        request = json.dumps({"action": action, "export": export, **arguments}, default=_plain)
        with suppress(BrokenPipeError):
            process.stdin.write(f"{request}\n".encode())
            process.stdin.flush()
        # A start-up file of that environment may print, before the worker takes the stream over.
        line = next((line for line in process.stdout if line.startswith(b'{"')), None)
        if line is None:
            raise self._ending(process.wait())
        self._has_answered = True
        reply = json.loads(line)
        if "refusal" in reply:
            raise EtprofError(reply["refusal"])
        if "failure" in reply:
            raise PyTorchError(reply["failure"])
        return reply["result"]

    def _start(self) -> "subprocess.Popen[bytes]":
        # ExecuTorch runs flatc, which lies beside the environment's Python.
        path = os.pathsep.join([str(self._python.parent), os.environ.get("PATH", os.defpath)])
        try:
            return subprocess.Popen(
                [self._python, "-c", _START, PACKAGE_FOLDER],
                env={**os.environ, "PATH": path},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
            )
        except OSError as error:
            raise EtprofError(
                f"{self._python}: cannot start it: {error.strerror}. Name a Python with --python."
            ) from None

    def _ending(self, code: int) -> EtprofError:
        self._stop()
        if code < 0:
            hint = ", as when memory runs out" if code == -9 else ""
            return PyTorchError(f"PyTorch's process was ended by signal {-code}{hint}")
        self._log.seek(0)
        last = (self._log.read().decode(errors="replace").strip().splitlines() or ["no message"])[
            -1
        ]
        if self._has_answered:
            return PyTorchError(f"PyTorch's process ended: {last}")
        return EtprofError(
            f"{self._python}: cannot run PyTorch and ExecuTorch there ({last}). Name the Python "
            "that exported the model with --python, or run its `pip install executorch`."
        )

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


def _plain(value: Any) -> object:
    return str(value) if isinstance(value, Path) else asdict(value)


def _read_outputs(folder: str, samples: int) -> list[OutputArrays]:
    def read(index: int) -> OutputArrays:
        with np.load(Path(folder, f"{index}.npz")) as saved:
            return [saved.get(str(position)) for position in range(int(saved["count"]))]

    return [read(index) for index in range(samples)]
