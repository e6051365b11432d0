"""`export` against only unzipping and hashing, and `fleet` against a tenth of the uploads."""

import gzip
import hashlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._devices.host import HostDevice
from etprof._devices.setup import Runtime, Setup
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.workload import load_workload
from etprof._trace import read
from etprof_dev.bench.figures import Figure, Settings, interleave, small_model
from etprof_dev.bench.processes import Cost, fill, on_one_core, run

_ETPROF = (sys.executable, "-m", "etprof")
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
    traces = (job.run(_PLAN)[0].trace.read_bytes() for _ in range(devices))
    return [trace.replace(b'"host"', b'"P%03d"' % number) for number, trace in enumerate(traces)]


def _write_uploads(folder: Path, traces: list[bytes], uploads: int) -> Path:
    folder.mkdir()
    ids = [capture.capture_id.encode() for trace in traces if (capture := read(trace).capture)]
    for number in range(uploads):
        kind = number % len(traces)
        data = traces[kind].replace(ids[kind], b"%032x" % number)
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
    speed = Figure("export.time", f"{what}: time", "Only unzipping and hashing", None, at_most=15)
    memory = Figure("export.memory", f"{what}: memory", f"{uploads // 5:,}", None, at_most=1.2)
    yield fill(speed, costs, "seconds", "export", "unzip")
    yield fill(memory, costs, "peak_mb", "export", "fifth")


def _time_fleet(folder: Path, in_seed: int, copies: int, rounds: int) -> Iterator[Figure]:
    sizes = {"large": copies, "huge": 10 * copies}
    _multiply(folder / "seed", {folder / name: size for name, size in sizes.items()})

    def fleet(name: str) -> Cost:
        answer = folder / "fleet.json"
        cost = run([*_ETPROF, "fleet", str(folder / name), "-o", str(answer)], folder)
        if json.loads(answer.read_bytes())["runs"] != sizes[name] * in_seed * _RUNS:
            raise EtprofError("fleet miscounted the benchmark's runs. Report this.")
        return cost

    costs = interleave({name: partial(fleet, name) for name in sizes}, rounds)
    what, tenth = f"fleet, {sizes['huge'] * in_seed:,} uploads", f"{copies * in_seed:,}"
    growth = Figure("fleet.time", f"{what}: time", tenth, None, at_most=11)
    yield fill(growth, costs, "seconds", "huge", "large")
    peak = max(cost.peak_mb for cost in costs["huge"])
    yield Figure("fleet.memory", f"{what}: memory", "", peak, "MB", at_most=1000)


def _multiply(seed: Path, exports: dict[Path, int]) -> None:
    """Make exports of so many copies of one part, in which every trace has an id of its own."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from etprof._commands.fleet import dataset, schema

    for export in exports:
        with dataset.writing(export):
            pass
    for table, [path] in dataset.files(seed).items():
        text = [field.name for field in schema.TABLES[table] if field.type == pa.string()]
        rows = pq.read_table(path, read_dictionary=text).unify_dictionaries().combine_chunks()
        ids = rows["trace_id"].combine_chunks()
        for copy in range(max(exports.values())):
            own = pa.array(
                [f"{copy:04x}{each[4:]}" for each in ids.dictionary.to_pylist()], "string"
            )
            renamed = rows.set_column(
                0, "trace_id", pa.DictionaryArray.from_arrays(ids.indices, own)
            )
            name = f"{schema.PART_PREFIX}{copy}.parquet"
            first, *others = (e / table / name for e, copies in exports.items() if copy < copies)
            pq.write_table(renamed, first, 1 << 17, compression="zstd", store_schema=False)
            for other in others:
                other.hardlink_to(first)
