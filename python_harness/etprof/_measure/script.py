"""A list of steps for one process, and their replies once it has run."""

import re
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np

from etprof._measure.arrays import Array
from etprof._measure.steps import Step

#: Java's exceptions put this before the message that both runtimes share.
_JAVA_PREFIX = re.compile(r"^\[ExecuTorch Error 0x\w+\] [\w ]+: ")


class Reply:
    """One step's answer, which is empty until its script has run.

    Asking for what the runner did not write raises KeyError, ValueError or OSError.
    """

    def __init__(self, step: Step, stem: Path) -> None:
        self.step = step
        self.fields: dict[str, list[str]] = {}
        self._stem = stem

    def text(self, name: str) -> str:
        return self.fields[name][0]

    def number(self, name: str) -> int:
        return int(self.text(name))

    def file(self, suffix: str) -> Path:
        return self._stem.with_name(f"{self._stem.name}.{suffix}").resolve(strict=True)

    def times(self, index: int = 0) -> Array:
        return np.frombuffer(self.file(f"{index}.times").read_bytes(), "<i8")

    @property
    def error(self) -> str | None:
        return _JAVA_PREFIX.sub("", self.text("error")) if "error" in self.fields else None


class Script:
    def __init__(self, folder: Path) -> None:
        self.folder = folder  #: It starts empty, and receives the runner's files.
        self.replies: list[Reply] = []

    def add(self, step: Step) -> Reply:
        self.replies.append(Reply(step, self.folder / str(len(self.replies))))
        return self.replies[-1]

    def text(self) -> str:
        return "".join(reply.step.line() for reply in self.replies)

    def read_replies(self) -> None:
        *lines, last = (self.folder / "replies").read_text("ascii").splitlines()
        if last != "finished":
            raise ValueError(last)
        for reply, line in zip(self.replies, lines, strict=False):  # A failure ends them early.
            reply.fields = parse_qs(line, keep_blank_values=True, errors="surrogateescape")
