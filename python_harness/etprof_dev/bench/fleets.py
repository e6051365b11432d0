"""`export` against only unzipping and hashing, and `fleet` on a million uploads."""

import gzip
import hashlib
import json
import shutil
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._base.project import SOURCES
from etprof._devices.host import HostDevice
from etprof._devices.setup import Runtime, Setup
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.workload import load_workload
from etprof._trace import histogram
from etprof_dev.bench.figures import Figure, Settings, interleave, small_model
from etprof_dev.bench.processes import Cost, fill, on_one_core, run

_ETPROF = (sys.executable, "-m", "etprof")
#: The last commit whose `fleet` only ranked groups. A verdict may take 1.5 times as long.
_EARLIER_FLEET = "96925c5"
_RUNS = 5
_PLAN = Plan(0.01, 0.03, timed=Phase(1, 1, 0), profiled=Phase(_RUNS, _RUNS, 0))


def measure(settings: Settings) -> Iterator[Figure]:
    require_extra("fleet", "Timing export and fleet")
    uploads, devices, rounds = (100, 2, 2) if settings.quick else (10_000, 20, 3)
    with TemporaryDirectory() as name:
        folder = Path(name)
        traces = _capture(folder, devices)
        with progress("Timing export"):
            yield from _time_export(folder, traces, uploads, rounds)
        with progress("Timing fleet"):
            copies = 1 if settings.quick else 50
            yield from _time_fleet(folder, uploads // 5, copies, rounds)


def _capture(folder: Path, devices: int) -> list[bytes]:
    """Real traces, each from a process of its own, which stands for a kind of phone."""
    device = HostDevice()
    device.setup = Setup(Runtime.native)
    device.prepare()
    job = Job(device, [load_workload(small_model("convnet_xnnpack"), threads=1)], folder)
    return [job.run(_PLAN)[0].trace.read_bytes() for _ in range(devices)]


def _write_uploads(folder: Path, traces: list[bytes], uploads: int) -> Path:
    """Each is from a process of its own, in one of two versions of the app."""
    folder.mkdir()
    for number in range(uploads):
        turn, kind = divmod(number, len(traces))
        end = 4 + int.from_bytes(traces[kind][:4], "little") + 8
        trailer = json.loads(traces[kind][end + 4 :])
        trailer |= dict.fromkeys(("capture_id", "process_id"), f"{number:032x}")
        trailer["labels"] |= {"device": f"P{kind:03}", "app_version": str(1 + turn % 2)}
        text = json.dumps(trailer, separators=(",", ":")).encode()
        data = traces[kind][:end] + struct.pack("<I", len(text)) + text
        (folder / f"{number}.etdump.gz").write_bytes(gzip.compress(data, 6))
    return folder


def _time_export(folder: Path, traces: list[bytes], uploads: int, rounds: int) -> Iterator[Figure]:
    every = _write_uploads(folder / "every", traces, uploads)
    fifth = _write_uploads(folder / "fifth", traces, uploads // 5)
    outputs = (folder / f"out{number}" for number in count())

    def export(source: Path, output: Path | None = None) -> Cost:
        target = str(output or next(outputs))
        return run([*_ETPROF, "export", str(source), "-o", target, "--jobs", "1"], folder)

    def unzip_and_hash() -> Cost:
        start = time.perf_counter()
        for path in every.iterdir():
            hashlib.sha256(gzip.decompress(path.read_bytes())).digest()
        return Cost(time.perf_counter() - start, 0)

    with on_one_core():
        export(fifth, folder / "seed")
        subjects: dict[str, Callable[[], Cost]] = {
            "export": partial(export, every),
            "fifth": partial(export, fifth),
            "unzip": unzip_and_hash,
        }
        costs = interleave(subjects, rounds)
    what = f"export, {uploads:,} uploads on one core"
    speed = Figure("export.time", f"{what}: time", "Only unzipping and hashing", None, at_most=8)
    memory = Figure("export.memory", f"{what}: memory", f"{uploads // 5:,}", None, at_most=1.2)
    yield fill(speed, costs, "seconds", "export", "unzip")
    yield fill(memory, costs, "peak_mb", "export", "fifth")


def _time_fleet(folder: Path, in_seed: int, copies: int, rounds: int) -> Iterator[Figure]:
    sizes = {"large": copies, "huge": 10 * copies}
    _multiply(folder / "seed", {folder / name: size for name, size in sizes.items()})
    answer = folder / "fleet.json"

    def rank(etprof: Sequence[str], name: str, size: str) -> Cost:
        cost = run([*etprof, "fleet", str(folder / name), "-o", str(answer)], folder)
        if json.loads(answer.read_bytes())["runs"] != sizes[size] * in_seed * _RUNS:
            raise EtprofError("fleet miscounted the benchmark's runs. Report this.")
        return cost

    def judge() -> Cost:
        cost = run(
            [*_ETPROF, "fleet", str(folder / "huge"), "--after=2", "-o", str(answer)], folder
        )
        found = json.loads(answer.read_bytes())
        processes = found["before"]["processes"] + found["after"]["processes"]
        if (processes, found["explanations"][0]["phone"]) != (sizes["huge"] * in_seed, "P000"):
            raise EtprofError("fleet misjudged the benchmark's release. Report this.")
        return cost

    subjects: dict[str, Callable[[], Cost]] = {n: partial(rank, _ETPROF, n, n) for n in sizes}
    subjects["verdict"] = judge
    if earlier := _earlier_etprof(folder):
        subjects["earlier"] = partial(rank, earlier, "earlier", "huge")
    costs = interleave(subjects, rounds)
    uploads = f"{sizes['huge'] * in_seed:,} uploads"
    growth = Figure(
        "fleet.time", f"fleet, {uploads}: time", f"{copies * in_seed:,}", None, at_most=11
    )
    yield fill(growth, costs, "seconds", "huge", "large")
    against = f"The ranking at commit {_EARLIER_FLEET}"
    speed = Figure("verdict.time", f"A verdict on {uploads}: time", against, None, at_most=1.5)
    if earlier:
        yield fill(speed, costs, "seconds", "verdict", "earlier")
    else:
        yield replace(speed, note="needs a clone with its history")
    for key, what, name in ("fleet", "fleet,", "huge"), ("verdict", "A verdict on", "verdict"):
        peak = max(cost.peak_mb for cost in costs[name])
        yield Figure(f"{key}.memory", f"{what} {uploads}: memory", "", peak, "MB", at_most=1000)


def _earlier_etprof(folder: Path) -> list[str] | None:
    """Unpack it, and link the largest export's files under the names that it looks for."""
    archive, home = folder / "earlier.zip", folder / "earlier-etprof"
    command = ["git", "archive", "-o", str(archive), _EARLIER_FLEET, "python_harness", "VERSION"]
    if (
        not shutil.which("git")
        or subprocess.run(command, cwd=SOURCES, capture_output=True).returncode
    ):
        return None
    shutil.unpack_archive(archive, home)
    for path in [folder / "huge" / "etprof-export.json", *(folder / "huge").glob("*/*.parquet")]:
        link = folder / "earlier" / str(path.relative_to(folder / "huge")).replace("-r3-", "-r2-")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.hardlink_to(path)
    start = (
        "import sys; sys.path.insert(0, sys.argv.pop(1)); from etprof._cli.main import main; main()"
    )
    return [sys.executable, "-c", start, str(home / "python_harness")]


def _multiply(seed: Path, exports: dict[Path, int]) -> None:
    """Make exports of so many copies of one part, in which every trace has ids of its own."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from etprof._commands.fleet import dataset, schema
    from etprof._commands.fleet.storage import locate

    for export in exports:
        with dataset.writing(locate(export)):
            pass
    [part] = dataset.parts(locate(seed))
    chance = np.random.default_rng(0)
    for table, columns in schema.TABLES.items():
        text = [field.name for field in columns if field.type == pa.string()]
        rows = pq.read_table(seed / table / part, read_dictionary=text)
        rows = rows.unify_dictionaries().combine_chunks()
        for copy in range(max(exports.values())):
            own = {name: rows[name].combine_chunks() for name in rows.column_names}
            for name in own.keys() & {"trace_id", "capture_id", "process_id"}:
                ids = [f"{copy:04x}{each[4:]}" for each in own[name].dictionary.to_pylist()]
                own[name] = pa.DictionaryArray.from_arrays(
                    own[name].indices, pa.array(ids, "string")
                )
            if table == "counts":
                own["bucket_ns"] = _varied(rows, chance)
            name = f"{schema.PART_PREFIX}{copy}.parquet"
            first, *others = (e / table / name for e, copies in exports.items() if copy < copies)
            with first.open("wb") as file, schema.parquet_writer(file, rows.schema) as writer:
                writer.write_table(pa.table(own, rows.schema), 1 << 17)
            for other in others:
                other.hardlink_to(first)


def _varied(counts: Any, chance: np.random.Generator) -> Any:
    """The histograms' times, if processes varied by 10% and one phone got twice as slow."""
    import pyarrow as pa

    times = counts["bucket_ns"].combine_chunks()
    labels = zip(counts["device"].to_pylist(), counts["app_version"].to_pylist(), strict=True)
    slowdown = np.array([2 if each == ("P000", "2") else 1 for each in labels])
    factors = np.repeat(slowdown * chance.lognormal(0, 0.1, len(times)), np.diff(times.offsets))
    buckets = [histogram.bucket_of(int(ns)) for ns in times.flatten().to_numpy() * factors]
    return pa.ListArray.from_arrays(times.offsets, histogram.middles(np.array(buckets)), times.type)
