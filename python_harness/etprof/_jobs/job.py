"""One process's measurement of workloads: the job for `dev.etprof.runner`, and its result."""

import random
import re
import secrets
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from etprof._devices.interface import Device, JobError
from etprof._files import atomic_path
from etprof._jobs.arrays import Array, TensorData
from etprof._jobs.plan import Phase, Plan
from etprof._jobs.workload import Input, Workload
from etprof._model.program import DTYPES

_DTYPE_CODES = {name: code for code, name in DTYPES.items()}


@dataclass(frozen=True)
class Measurement:
    load_ns: int
    first_run_ns: int
    warm_up_runs: int
    settled: bool  #: False if the cap ended the warm-up
    threads: int  #: really used
    times_ns: Array  #: of each timed call from Java, with profiling off
    outputs: tuple[TensorData | None, ...]  #: of the first run; None for what is not a number
    trace: Path  #: of the profiled runs, in the job's scratch folder

    def percentile_ns(self, percent: float) -> float:
        return float(np.percentile(self.times_ns, percent))


class Job:
    """Workloads that are staged on a prepared device. Each `run` is a new process, in which they
    take turns."""

    def __init__(self, device: Device, workloads: Sequence[Workload], scratch: Path) -> None:
        self.workloads = workloads
        self._device = device
        self._scratch = scratch
        self._by_key = {f"model{index}": workload for index, workload in enumerate(workloads)}
        self._local_paths: dict[str, Path] = {}
        self._entries = {
            f"{key}.{name}": value
            for key, workload in self._by_key.items()
            for name, value in self._stage_workload(key, workload).items()
        }

    def run(self, plan: Plan, *, keep_outputs: bool = False) -> list[Measurement]:
        """One for each workload. Raises JobError, which names the model, on any failure."""
        token = secrets.token_hex(16)
        entries = self._entries | _describe_plan(plan)
        entries |= {"token": token, "keep_outputs": int(keep_outputs)}
        # A toss decides who goes first, so that neither memory nor heat favours one.
        order = random.sample(list(self._by_key), len(self._by_key))
        entries |= {f"subject.{index}": key for index, key in enumerate(order)}
        job = "".join(f"{key}={_escape(str(value))}\n" for key, value in entries.items())
        folder = Path(mkdtemp(dir=self._scratch))
        try:
            self._device.run_job(job, folder, plan.timeout_s)
        except JobError as error:
            raise self._failure(str(error)) from None
        try:
            result = _read_result(folder)
            if result["token"] != token:
                raise self._failure("the device returned an earlier run's result.")
            if result["finished"] and "error" in result:
                raise self._failure(result["error"], result.get("culprit"))
            return [_read_measurement(folder, result, key) for key in self._by_key]
        except (OSError, KeyError, ValueError):
            raise self._failure(
                "the process ended without writing its whole result. "
                "Check the device's free space and memory."
            ) from None

    def _stage_workload(self, key: str, workload: Workload) -> dict[str, object]:
        tensors = Path(mkdtemp(dir=self._scratch), "inputs.bin")
        with atomic_path(tensors) as temporary, temporary.open("wb") as file:
            file.writelines(i.to_bytes() for i in workload.inputs if isinstance(i, TensorData))
        entries: dict[str, object] = {
            "model": self._stage(workload.model),
            "tensors": self._stage(tensors),
            "method": workload.method.name,
            "threads": workload.threads,
        }
        for index, path in enumerate(workload.data):
            entries[f"data.{index}"] = self._stage(path)
        for index, value in enumerate(workload.inputs):
            entries |= _describe_input(f"input.{index}", value)
        return entries

    def _stage(self, path: Path) -> str:
        staged = self._device.stage(path)
        self._local_paths[staged] = path
        return staged

    def _failure(self, reason: str, culprit: str | None = None) -> JobError:
        for staged, local in self._local_paths.items():
            reason = reason.replace(staged, str(local))
        suspects = (w.model for key, w in self._by_key.items() if culprit in (key, None))
        return JobError(f"{' and '.join(map(str, suspects))} on {self._device.name}: {reason}")


def _describe_input(key: str, value: Input) -> dict[str, object]:
    if isinstance(value, TensorData):
        shape = {f"{key}.shape.{axis}": size for axis, size in enumerate(value.values.shape)}
        return {key: "tensor", f"{key}.dtype": _DTYPE_CODES[value.dtype], **shape}
    if isinstance(value, float):  # as bits: Python and Java spell infinity differently
        return {key: "double", f"{key}.value": struct.unpack("q", struct.pack("d", value))[0]}
    if isinstance(value, int):
        return {key: "bool" if isinstance(value, bool) else "int", f"{key}.value": int(value)}
    return {key: "none"} if value is None else {key: "string", f"{key}.value": value}


def _describe_plan(plan: Plan) -> dict[str, object]:
    def describe(name: str, phase: Phase) -> dict[str, object]:
        return {
            f"{name}.min_runs": phase.min_runs,
            f"{name}.max_runs": phase.max_runs,
            f"{name}.max_ns": round(phase.max_s * 1e9),
        }

    return {
        "warm_up.min_ns": round(plan.min_warm_up_s * 1e9),
        "warm_up.max_ns": round(plan.max_warm_up_s * 1e9),
        **describe("timed", plan.timed),
        **describe("profiled", plan.profiled),
    }


def _escape(text: str) -> str:
    """Write a value as java.util.Properties reads it, in ASCII."""

    def units(match: re.Match[str]) -> str:
        digits = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2)
        return "".join(f"\\u{unit}" for unit in digits.split())

    return re.sub(r"[^\w./-]", units, text, flags=re.ASCII)


def _unescape(value: bytes) -> str:
    units = value.decode("unicode_escape")
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read_result(folder: Path) -> dict[str, str]:
    lines = (folder / "result.properties").read_bytes().splitlines()
    entries = (line.partition(b"=") for line in lines)
    return {key.decode(): _unescape(value) for key, _, value in entries}


def _read_measurement(folder: Path, result: Mapping[str, str], key: str) -> Measurement:
    outputs = range(int(result.get(f"{key}.outputs", 0)))
    return Measurement(
        load_ns=int(result[f"{key}.load_ns"]),
        first_run_ns=int(result[f"{key}.first_run_ns"]),
        warm_up_runs=int(result[f"{key}.warm_up.runs"]),
        settled=result[f"{key}.warm_up.settled"] == "true",
        threads=int(result[f"{key}.threads"]),
        times_ns=np.frombuffer((folder / f"{key}.times.bin").read_bytes(), ">i8"),
        outputs=tuple(_read_output(folder, result, f"{key}.output.{i}") for i in outputs),
        trace=(folder / f"{key}.etdump").resolve(strict=True),
    )


def _read_output(folder: Path, result: Mapping[str, str], key: str) -> TensorData | None:
    if code := result.get(f"{key}.dtype"):
        shape = tuple(map(int, result[f"{key}.shape"].split()))
        data = (folder / f"{key}.bin").read_bytes()
        return TensorData.from_bytes(DTYPES[int(code)], shape, data)
    if text := result.get(f"{key}.int"):
        return TensorData("int64", np.array(int(text)))
    if text := result.get(f"{key}.double"):
        return TensorData("float64", np.array(float(text)))
    if text := result.get(f"{key}.bool"):
        return TensorData("bool", np.array(text == "true"))
    return None
