"""A user's own Python function that scores outputs, for such measures as mAP."""

import math
import runpy
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from etprof._analysis.accuracy.scores import Z_95, Array
from etprof._base.errors import EtprofError

#: A sample's name, the reference's outputs, and the actual ones.
Run = tuple[str, Sequence[Array | None], Sequence[Array | None]]

_SIGNATURE = "(outputs, references, names)"
#: The interval comes from scoring random halves of the samples, until a count or a time is reached.
_LEAST_SAMPLES, _LEAST_HALVES, _MOST_HALVES, _HALVES_S = 4, 20, 200, 3.0


@dataclass(frozen=True)
class Metric:
    file: str
    function: str

    def score(self, runs: Sequence[Run]) -> float:
        # The function gets copies, so that one which works in place spoils no later score.
        names = [name for name, _, _ in runs]
        references = [_copies(outputs) for _, outputs, _ in runs]
        outputs = [_copies(outputs) for _, _, outputs in runs]
        function = _load(self)
        try:
            with redirect_stdout(sys.stderr):  # standard output holds the report
                value = function(outputs, references, names)
        except (Exception, SystemExit) as error:
            raise EtprofError(
                f"{self.file}: {self.function}{_SIGNATURE} failed{_cause(error, self.file)}. "
                "Each argument is a list with an item for each run."
            ) from None
        try:
            return float(value)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise EtprofError(
                f"{self.file}: {self.function} returned a {type(value).__name__}. "
                "Return one number, which is higher for better outputs."
            ) from None


class MetricScore:
    """The function is called only for the figures that are asked for, since it may be slow."""

    def __init__(self, metric: Metric, runs: Sequence[Run]) -> None:
        self.metric, self._runs = metric, runs

    @cached_property
    def value(self) -> float:
        return self.metric.score(self._runs)

    @cached_property
    def reference(self) -> float:
        """What the reference's own outputs score."""
        return self.metric.score([(name, wanted, wanted) for name, wanted, _ in self._runs])

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """Of 95%. A random half's score strays from the whole's as the whole's does from the truth.

        None if there are too few samples, or if the function cannot score a part of them.
        """
        names = list(dict.fromkeys(name for name, _, _ in self._runs))
        if len(names) < _LEAST_SAMPLES or not math.isfinite(self.value):
            return None
        random, deadline = np.random.default_rng(0), time.monotonic() + _HALVES_S
        scores: list[float] = []
        while len(scores) < (_MOST_HALVES if time.monotonic() < deadline else _LEAST_HALVES):
            half = {names[index] for index in random.permutation(len(names))[: len(names) // 2]}
            try:
                scores.append(self.metric.score([run for run in self._runs if run[0] in half]))
            except EtprofError:
                return None
        margin = Z_95 * float(np.std(scores))
        return (self.value - margin, self.value + margin) if math.isfinite(margin) else None


def read_metric(text: str, folder: Path = Path()) -> Metric:
    """From FILE.py:FUNCTION. The file is relative to `folder`, and is not run yet."""
    file, _, function = text.strip().rpartition(":")
    if not (file and function.isidentifier()):
        raise EtprofError(
            f"{text}: names no metric. Give a file and a function, as in score.py:recall."
        )
    path = folder / Path(file).expanduser()
    if not path.is_file():
        raise EtprofError(f"{path}: the metric's file does not exist. Check the path.")
    return Metric(str(path.absolute()), function)


def check_metric(metric: Metric) -> None:
    """Runs the file, so that a fault in it is found before any model is."""
    _load(metric)


@cache
def _load(metric: Metric) -> Callable[..., object]:
    # As in a script, the file can import those beside it.
    sys.path.append(str(Path(metric.file).parent))
    try:
        with redirect_stdout(sys.stderr):
            function = runpy.run_path(metric.file).get(metric.function)
    except (Exception, SystemExit) as error:
        raise EtprofError(
            f"{metric.file}: the metric's file failed{_cause(error, metric.file)}. "
            f"It must run in {sys.executable}."
        ) from None
    if not callable(function):
        raise EtprofError(
            f"{metric.file}: has no function {metric.function}. "
            f"Define {metric.function}{_SIGNATURE} there."
        )
    return function  # type: ignore[no-any-return]


def _copies(outputs: Sequence[Array | None]) -> list[Array | None]:
    return [None if output is None else output.copy() for output in outputs]


def _cause(error: BaseException, file: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f" at line {frame.lineno}" for frame in frames if frame.filename == file]
    return f"{''.join(lines[-1:])}: {type(error).__name__}: {' '.join(str(error).split())}"
