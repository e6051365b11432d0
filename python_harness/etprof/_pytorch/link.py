"""Asking the user's PyTorch environment, which runs `etprof._pytorch.worker`."""

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import numpy as np

from etprof._analysis.accuracy.agreement import OutputArrays
from etprof._base.errors import EtprofError
from etprof._pytorch.facts import Export, Filling, Layer, LayerError, Weights
from etprof._pytorch.recipe import Recipe

#: For each sequence, the file of each run. A model's state starts afresh with each sequence.
Sequences = Sequence[Sequence[Path]]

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

    def describe(self, export: Path) -> Export:
        found = self._ask("describe", export=export)
        return Export(found["has_state"], tuple(found["written_inputs"]), found["random_operator"])

    def eager(
        self, export: Path, runs: Sequence[Path], *, may_end_early: bool = False
    ) -> tuple[list[OutputArrays], list[Filling]]:
        """The outputs of one sequence of runs, and how much of each tensor of state it filled.

        If it may end early, it ends before the first run that fails, as when a cache is full.
        """
        with TemporaryDirectory(prefix="etprof-") as folder:
            found = self._ask(
                "eager", export=export, files=runs, may_end_early=may_end_early, folder=folder
            )
            return _read_outputs(folder), [Filling(**each) for each in found]

    def changes(self, export: Path, recipe: Recipe, index: int) -> bool:
        """Whether that call of the recipe finds anything to rewrite."""
        return bool(self._ask("changes", export=export, recipe=recipe, index=index))

    def lower(self, export: Path, recipe: Recipe, model: Path) -> None:
        self._ask("lower", export=export, recipe=recipe, model=model)

    def simulate(self, export: Path, recipe: Recipe, sequences: Sequences) -> list[OutputArrays]:
        """The outputs of every run, with the rounding that XNNPACK would do."""
        with TemporaryDirectory(prefix="etprof-") as folder:
            self._ask("simulate", export=export, recipe=recipe, sequences=sequences, folder=folder)
            return _read_outputs(folder)

    def layers(self, export: Path, recipe: Recipe, sequences: Sequences) -> list[Layer]:
        found = self._ask("layers", export=export, recipe=recipe, sequences=sequences)
        return [Layer(**each) for each in found]

    def weights(self, export: Path, recipe: Recipe) -> Weights:
        return Weights(**self._ask("weights", export=export, recipe=recipe))

    def rank(
        self, export: Path, recipe: Recipe, sequences: Sequences, kinds: Sequence[str]
    ) -> list[LayerError]:
        """The recipe's quantised layers of those kinds, the most harmful first."""
        found = self._ask("rank", export=export, recipe=recipe, sequences=sequences, kinds=kinds)
        return [LayerError(**each) for each in found]

    def layer_errors(
        self, export: Path, rounded: Path, sequences: Sequences
    ) -> tuple[list[LayerError], float]:
        """As `rank`, for a second export. Also the SQNR between the two with nothing rounded."""
        found, likeness_db = self._ask(
            "layer_errors", export=export, rounded=rounded, sequences=sequences
        )
        return [LayerError(**each) for each in found], likeness_db

    def language(self, step: str, progress: Callable[[float], None], **arguments: object) -> Any:
        """One step of tuning a language model."""
        return self._ask("language", progress, step=step, **arguments)

    def _ask(
        self, action: str, progress: Callable[[float], None] | None = None, /, **arguments: object
    ) -> Any:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        request = json.dumps({"action": action, **arguments}, default=_plain)
        with suppress(BrokenPipeError):
            process.stdin.write(f"{request}\n".encode())
            process.stdin.flush()
        # A start-up file of that environment may print, before the worker takes the stream over.
        for reply in (json.loads(line) for line in process.stdout if line.startswith(b'{"')):
            if "progress" not in reply:
                break
            if progress:
                progress(reply["progress"])
        else:
            raise self._ending(process.wait())
        self._has_answered = True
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


def _read_outputs(folder: str) -> list[OutputArrays]:
    def read(index: int) -> OutputArrays:
        with np.load(Path(folder, f"{index}.npz")) as saved:
            return [saved.get(str(position)) for position in range(int(saved["count"]))]

    return [read(index) for index in range(len(list(Path(folder).iterdir())))]
