"""Where batches run: in this machine's processes, or on a Spark cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Protocol, TypeVar

from etprof._base.errors import EtprofError

Batch = TypeVar("Batch")
Result = TypeVar("Result")


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many batches run at once."""

    def map(self, work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
        """Results in order. Only a few batches are taken ahead, which keeps memory flat."""

    def close(self) -> None: ...


class Processes:
    def __init__(self, count: int | None) -> None:
        affinity = getattr(os, "sched_getaffinity", None)
        self.count = count or (len(affinity(0)) if affinity else os.cpu_count()) or 1
        self._pool: ProcessPoolExecutor | None = None

    def map(self, work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
        rest = iter(batches)
        first = list(islice(rest, 2))
        if self.count == 1 or len(first) < 2:  # not worth starting processes for
            yield from map(work, chain(first, rest))
            return
        # Forking a process that has Arrow's threads can deadlock. Windows allows 61 workers.
        pool = self._pool = self._pool or ProcessPoolExecutor(
            min(self.count, 61) if sys.platform == "win32" else self.count,
            multiprocessing.get_context("spawn"),
            _start_worker,
        )
        pending: deque[Future[Result]] = deque()
        try:
            for batch in chain(first, rest):
                pending.append(pool.submit(work, batch))
                if len(pending) > 2 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool:
            raise EtprofError(
                "A worker was killed, probably for lack of memory. What was exported is kept: "
                "run the command again, with fewer --jobs."
            ) from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Ctrl-C ends a worker quietly, and so does the death of its parent."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


class Spark:
    """Executors need etprof, and keys for the buckets or the folders at the driver's paths."""

    def __init__(self, master: str) -> None:
        from py4j.protocol import Py4JError
        from pyspark import SparkConf, SparkContext
        from pyspark.errors import PySparkException

        self._failures = (Py4JError, PySparkException)
        if master.startswith("local"):
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings = SparkConf().setMaster(master).setAppName("etprof export")
        try:
            self._context = SparkContext(conf=settings.set("spark.ui.showConsoleProgress", "false"))
        except self._failures as error:
            raise _spark_error(f"cannot start Spark at {master!r}", error) from None

    @property
    def count(self) -> int:
        """It grows as executors join."""
        return int(self._context.defaultParallelism)

    def map(self, work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
        rest = iter(batches)
        while wave := list(islice(rest, 8 * self.count)):
            try:
                results = self._context.parallelize(wave, len(wave)).map(work).collect()
            except self._failures as error:
                raise _spark_error("the Spark job failed", error) from None
            yield from results

    def close(self) -> None:
        self._context.stop()


def _spark_error(what: str, error: Exception) -> EtprofError:
    cause = " ".join(str(error).splitlines()[:2])[:300]
    return EtprofError(
        f"--spark: {what}: {cause}\nSpark needs Java 17 or later, a master such as local[*], "
        "and on each executor etprof and the same folders or keys to the buckets."
    )
