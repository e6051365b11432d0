"""Starting processes on a device as the user set them up, and saying what went wrong in them."""

import math
import re
import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

from etprof._base.errors import EtprofError
from etprof._bundled import PRIMER
from etprof._devices.cores import choose_cores, from_ranges, read_cores, to_ranges
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device, JobError
from etprof._devices.libraries import libraries_for
from etprof._devices.official_threads import official_threads
from etprof._devices.setup import OfficialClass, Runtime
from etprof._measure import steps
from etprof._measure.conditions import Before, Conditions, OfficialThreads, let_cool
from etprof._measure.script import Reply, Script
from etprof._measure.values import write_inputs
from etprof._measure.workload import Input, load_workload


@dataclass(frozen=True)
class Process:
    """A script that has started the runtime, for more steps to be added to."""

    script: Script
    timeout_s: float
    start_up: Sequence[Reply]

    def add(self, step: steps.Step) -> Reply:
        return self.script.add(step)

    def status(self, *, reset_peak: bool = False) -> Reply:
        return self.add(steps.Status("/proc/self/status", reset_peak))

    def start_up_ns(self) -> int:
        return sum(reply.number("ns") for reply in self.start_up)


class Launcher:
    """Starts processes for some models on a prepared device.

    `calls` has each model's operators and backends, which decide the libraries to load.
    """

    def __init__(
        self, device: Device, calls: Mapping[Path, Collection[str]], scratch: Path
    ) -> None:
        self._device = device
        self._models = list(calls)
        self._scratch = scratch
        self._local_paths: dict[str, Path] = {}
        self._model_of: dict[str, Path] = {}
        self._info = device.describe()
        self._libraries = tuple(map(self.stage, libraries_for(device, calls)))
        self._cores = read_cores(device)
        self._pinned_to = choose_cores(device, self._cores)
        self._threads_like = _threads_like(device)
        self._threads_were_chosen = bool(self._threads_like)
        self._official_class = OfficialClass.module
        self._allowed: tuple[int, ...] = ()
        self._before: Before | None = None
        primer = load_workload(PRIMER)
        self._primer_path = self.stage(PRIMER)
        self._primer = self.invocation("primer", "primer", primer.method.name, primer.inputs)

    def stage(self, path: Path) -> str:
        staged = self._device.stage(path)
        self._local_paths[staged] = path
        return staged

    def threads(self, asked: int) -> int:
        """The count to load with. 0 leaves it to the library, which knows nothing of --cores."""
        pinned = len(self._pinned_to) if len(self._pinned_to) < len(self._cores) else 0
        return asked or self._threads_like or pinned

    def load(
        self, name: str, model: Path, data: Sequence[Path], methods: Iterable[str], threads: int
    ) -> steps.Load:
        self._model_of[name] = model
        self._threads_were_chosen |= bool(threads)
        weights = tuple(map(self.stage, data))
        return steps.Load(name, self.stage(model), weights, tuple(methods), self.threads(threads))

    def invocation(
        self, name: str, model: str, method: str, inputs: Sequence[Input]
    ) -> steps.Invocation:
        tensors = Path(mkdtemp(dir=self._scratch), "inputs.bin")
        return steps.Invocation(
            name, model, method, write_inputs(inputs, tensors), self.stage(tensors)
        )

    def begin(self, threads: int, timeout_s: float) -> Process:
        """Start a script. `threads` is the count that its first model will ask for.

        A tiny model goes first. It pays for what a process does once, such as starting the thread
        pool, so that this is neither the real model's load time nor its memory.
        """
        script = Script(Path(mkdtemp(dir=self._scratch)))
        script.add(steps.Begin(secrets.token_hex(16), math.ceil(timeout_s)))
        if self._pinned_to:
            script.add(steps.Pin(self._pinned_to))
        start = script.add(steps.Start(self._libraries, self._labels()))
        script.add(self._primer)
        load = script.add(steps.Load("primer", self._primer_path, (), (), self.threads(threads)))
        run = script.add(steps.Run("primer"))
        script.add(steps.Unload("primer"))
        return Process(script, timeout_s, (start, load, run))

    @contextmanager
    def running(self, process: Process) -> Iterator[None]:
        """Run it; read its replies inside. Any failure is a JobError that names the model."""
        script = process.script
        # Android may move a process to other cores at any time, so ask where it ended up.
        thread = "thread-self" if self._pinned_to else "self"
        last = script.add(steps.Status(f"/proc/{thread}/status", reset_peak=False))
        if any(isinstance(reply.step, steps.Generate) for reply in script.replies):
            self._official_class = OfficialClass.llm_module
        self._before = self._before or self._cool_down()
        try:
            self._device.run_job(script.text(), script.folder, process.timeout_s)
        except JobError as error:
            raise self._failure(str(error), self._models) from None
        try:
            script.read_replies()
            self._check(script)
            allowed = re.search(r"^Cpus_allowed_list:(.*)", last.text("text"), re.MULTILINE)
            self._allowed = from_ranges(allowed[1]) if allowed else ()
            yield
        except (OSError, KeyError, ValueError):
            raise self._failure(
                "the process ended without writing its whole result. "
                "Check the device's free space and memory.",
                self._models,
            ) from None

    def skip_cool_down(self) -> None:
        """Do not wait for a warm device. This suits runs that belong with ones just ended."""
        self._before = Before(self._info.thermal_state, 0.0, self._cores)

    def conditions(self) -> Conditions:
        """The conditions from before the first process until now."""
        before = self._before or self._cool_down()
        state, cores = self._device.describe().thermal_state, read_cores(self._device)
        allowed = [core for core in cores if core.number in self._allowed or not self._allowed]
        found = before.and_after(self._device.runtime.value, self._pinned_to, state, allowed)
        if self._threads_were_chosen or isinstance(self._device, HostDevice):
            return found
        count = official_threads(self._device, self._official_class)
        official = OfficialThreads(self._official_class.value, count) if count else None
        return replace(found, official_threads=official)

    def _cool_down(self) -> Before:
        state, waited_s = let_cool(self._device, self._info.thermal_state)
        return Before(state, waited_s, read_cores(self._device) if waited_s else self._cores)

    def _labels(self) -> tuple[str, ...]:
        labels = {"runtime": self._device.runtime.value}
        if self._pinned_to:
            labels["cores"] = to_ranges(self._pinned_to)
        if self._device.runtime is Runtime.native:  # as the library's Java would have set them
            on_host = isinstance(self._device, HostDevice)
            labels["device"] = self._device.name if on_host else self._info.model
            labels |= {"os_version": self._info.os.removeprefix("Android "), "abi": self._info.abi}
        return tuple(f"{key}={value}" for key, value in labels.items())

    def _check(self, script: Script) -> None:
        for reply in script.replies:
            step = reply.step
            if isinstance(step, steps.Begin) and reply.text("token") != step.token:
                raise self._failure("the device returned an earlier run's result.", self._models)
            if reply.error is None:
                continue
            reason = reply.error
            if isinstance(step, steps.Pin):
                reason = (
                    f"it cannot be pinned to cores {to_ranges(step.cores)}: {reason}. Choose "
                    "other --cores, or the other --runtime."
                )
            raise self._failure(reason, self._suspects(script, reply))

    def _suspects(self, script: Script, failed: Reply) -> Sequence[Path]:
        name = getattr(failed.step, "model", None)
        for step in (reply.step for reply in script.replies):
            if isinstance(step, steps.Invocation) and [step.name] == failed.fields.get("culprit"):
                name = step.model
        return [self._model_of[name]] if name in self._model_of else self._models

    def _failure(self, reason: str, suspects: Sequence[Path]) -> JobError:
        for staged, local in self._local_paths.items():
            reason = reason.replace(staged, str(local))
        return JobError(f"{' and '.join(map(str, suspects))} on {self._device.name}: {reason}")


def _threads_like(device: Device) -> int:
    """The count that --threads-like stands for on this device, or 0 without it."""
    official = device.setup.threads_like
    count = official_threads(device, official) if official else 0
    if count is None:
        raise EtprofError(f"--threads-like: {device.name} does not list its cores. Give --threads.")
    return count
