"""What the runtime that etprof builds from ExecuTorch's wheel can run."""

from functools import cache
from pathlib import Path

from etprof._model.xnnpack_graph import BACKEND

BACKENDS = frozenset({BACKEND})

#: One name a line. A test holds it to the real runtime, and says how to write it again.
OPERATORS_FILE = Path(__file__).with_name("operators.txt")


@cache
def operators() -> frozenset[str]:
    return frozenset(OPERATORS_FILE.read_text("utf-8").split())
