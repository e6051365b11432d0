"""How often the verdict on a release is right, on seeded fleets whose truth is known."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from etprof._analysis.verdicts.judgement import FAILURES
from etprof._analysis.verdicts.significance import Rules
from etprof._base.console import progress
from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.exporting.rows import Upload, tabulate
from etprof._commands.fleet.exporting.writer import PartWriter
from etprof._commands.fleet.release.analysis import judge_release
from etprof._commands.fleet.release.results import Release
from etprof._commands.fleet.storage import LocalPath
from etprof._trace import Capture, Context, Method, Runs, histogram
from etprof._trace.arrays import Array
from etprof_dev.bench.figures import Figure, Settings

PROCESSES, RUNS = 600, 40

#: The shares of the twelve phones, and of the three input sizes, in each release.
_PHONE_SHARES = {
    "1.0": (26, 18, 12, 10, 8, 6, 5, 5, 4, 3, 2, 1),
    "1.1": (16, 13, 9, 10, 11, 10, 5, 8, 7, 5, 4, 2),
}
_SIZE_SHARES = {"1.0": (0.45, 0.30, 0.25), "1.1": (0.25, 0.30, 0.45)}
_TOKENS = (32, 128, 512)
#: The slowed slice has 10% of the processes and 30% of their runs. The failing phone has 5%.
SLOWED_PHONE, SLOWED_SIZE, FAILING_PHONE = 3, 1, 6

_PROCESS_NOISE, _RUN_NOISE, _FIRST_RUN = 0.10, 0.08, 2.5
_METHODS = (Method("model.pte", "0123456789abcdef", "forward", 4),)


class Planted(Enum):
    NOTHING = "nothing"
    SLOW_SLICE = "a slice with 3% of the runs is 30% slower"
    FAILURES = "failures on a phone with 5% of the runs rise from 0.2% to 5%"


def measure(settings: Settings) -> Iterator[Figure]:
    seeds = range(2 if settings.quick else 200)
    for planted in Planted:
        with progress(f"Judging fleets: {planted.value}", len(seeds)) as advance:
            count = 0
            for seed in seeds:
                release = judge_simulated(planted, seed)
                count += release.fails if planted is Planted.NOTHING else names_it(release, planted)
                advance(1)
        key, share = f"release.{planted.name.lower()}", 100 * count / len(seeds)
        if planted is Planted.NOTHING:
            what = f"{len(seeds)} unchanged releases that fail the gate"
            yield Figure(key, what, "", share, "%", at_most=5)
        else:
            what = f"{len(seeds)} releases that fail and name it first, if {planted.value}"
            yield Figure(key, what, "", share, "%", at_least=95)


def judge_simulated(planted: Planted, seed: int) -> Release:
    """The captures go through the exporter's own tables, and then through all of `fleet`."""
    chance = np.random.default_rng([seed, list(Planted).index(planted)])
    no_runs = Runs(np.empty(0, np.int32))
    uploads = [
        Upload(capture.capture_id, f"{capture.capture_id}.etdump", 1, capture, no_runs)
        for version, change in (("1.0", Planted.NOTHING), ("1.1", planted))
        for capture in simulate_release(chance, version, change)
    ]
    with TemporaryDirectory() as name:
        folder, part = LocalPath(str(Path(name))), f"{schema.PART_PREFIX}0.parquet"
        with dataset.writing(folder) as staging:
            with ExitStack() as stack:
                writer = PartWriter(stack, staging, part)
                for rows in tabulate(uploads, []):
                    writer.add(rows)
            dataset.publish(folder, staging, part)
        return judge_release(name, "1.0", "1.1", Rules(fail_above=10, fail_unclear=True))


def names_it(release: Release, planted: Planted) -> bool:
    if not (release.fails and release.judgement.worse):
        return False
    first = release.judgement.worse[0]
    if planted is Planted.FAILURES:
        return (first.figure, first.slice.phone) == (FAILURES, _phone(FAILING_PHONE))
    slowed = _phone(SLOWED_PHONE), f"[1,{_TOKENS[SLOWED_SIZE]}]"
    return first.figure != FAILURES and (first.slice.phone, first.slice.sizes) == slowed


def simulate_release(
    chance: np.random.Generator, version: str, planted: Planted
) -> Iterator[Capture]:
    """One capture for each process. Rarer phones are slower, up to five times."""
    phones = chance.choice(12, PROCESSES, p=np.array(_PHONE_SHARES[version]) / 100)
    for number, phone in enumerate(phones.tolist()):
        size = chance.choice(3, RUNS, p=_SIZE_SHARES[version])
        ns = 4e6 * 5 ** (phone / 11) * 2.5**size
        ns *= chance.lognormal(0, _PROCESS_NOISE) * chance.lognormal(0, _RUN_NOISE, RUNS)
        ns[0] *= _FIRST_RUN
        if planted is Planted.SLOW_SLICE and phone == SLOWED_PHONE:
            ns[size == SLOWED_SIZE] *= 1.3
        is_failing = planted is Planted.FAILURES and phone == FAILING_PHONE
        failed = chance.random(RUNS) < (0.05 if is_failing else 0.002)
        identity = f"{version}-{number}"
        yield Capture(
            capture_id=identity,
            process_id=identity,
            level="runs",
            labels={"device": _phone(phone), "app_version": version},
            methods=_METHODS,
            contexts=tuple(_context(n, size == n, ns.astype(np.int64), failed) for n in range(3)),
        )


def _context(size: int, own: Array, ns: Array, failed: Array) -> Context:
    good = own & ~failed
    times = sorted(ns[1:][good[1:]].tolist())
    counts = Counter(map(histogram.bucket_of, times))
    return Context(
        method=0,
        shapes=((1, _TOKENS[size]),),
        buckets=tuple(counts),
        counts=tuple(counts.values()),
        total_ns=sum(times),
        min_ns=min(times, default=0),
        max_ns=max(times, default=0),
        first_runs=int(good[0]),
        first_total_ns=int(ns[0] * good[0]),
        failed=int((own & failed).sum()),
    )


def _phone(number: int) -> str:
    return f"Phone {number + 1}"
