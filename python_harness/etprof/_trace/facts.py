# Generated from schemas/trailer.yaml by `python harness generate`. Do not edit.
"""What a trace's trailer says. docs/trace-format.md describes it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

VERSION = 1
HISTOGRAM_BITS = 5
MAX_METHODS = 1000
MAX_CONTEXTS = 1024
MAX_TAG_BYTES = 128
MAX_SHAPE_NUMBERS = 256
MAX_NAME_BYTES = 65536

#: What each array in `runs` holds for a file that lacks it.
UNKNOWN = {
    "method": -1,
    "thread": 0,
    "cpu_ns": -1,
    "error": 0,
    "sequence": -1,
    "context": -1,
    "position": -1,
    "clock_shift_ms": 0,
}

#: For each input its sizes, or None if it is no tensor.
Shapes = tuple[tuple[int, ...] | None, ...]


@dataclass(frozen=True)
class Method:
    """One method of one model, as it was loaded."""

    #: The file's name, without folders.
    model: str = ""
    #: 16 hex digits that tell models apart.
    fingerprint: str = ""
    #: The method's name.
    method: str = ""
    #: The size of the thread pool, or 0 if unknown.
    threads: int = 0


@dataclass(frozen=True)
class Context:
    """The counts of inferences that share a method, a tag, input shapes and a phone state."""

    #: An index into `methods`; -1 for all that were past the limit of methods.
    method: int = -1
    #: The tag that the app gave to the run, or to its thread.
    tag: str = ""
    #: For each input its sizes, or null if it is no tensor. Absent if shapes were not recorded.
    shapes: Shapes | None = None
    #: Android's thermal status, or empty if unknown.
    thermal_status: str = ""
    #: Android's battery saver, or empty if unknown.
    battery_saver: str = ""
    #: The trace had no room for more contexts, so this one pools runs of any shapes. If it has no
    #: tag, they may also have had any tag, and likewise the phone's state.
    overflow: bool = False
    #: The histogram's buckets that are not empty, in rising order.
    buckets: tuple[int, ...] = ()
    #: How many inferences fell into each. Failed runs and first runs are not among them.
    counts: tuple[int, ...] = ()
    #: The exact sum of the histogram's times.
    total_ns: int = 0
    #: The shortest of them, or 0.
    min_ns: int = 0
    #: The longest of them, or 0.
    max_ns: int = 0
    #: Inferences that succeeded and whose `sequence` was 0.
    first_runs: int = 0
    #: The sum of their times.
    first_total_ns: int = 0
    #: Inferences that failed.
    failed: int = 0
    #: Those of all the above that were lost to the size limit, and so are in `dropped_runs`.
    dropped: int = 0
    #: Runs that the app cancelled. They have no time, and are in none of the counts above.
    cancelled: int = 0


@dataclass(frozen=True)
class Generation:
    """One reply of a language model, from the call to its return. It holds no text."""

    #: An index into `methods`; -1 for all that were past the limit of methods.
    method: int = -1
    #: The tag that the app gave to the run, or to its thread.
    tag: str = ""
    #: Android's thermal status, or empty if unknown.
    thermal_status: str = ""
    #: Android's battery saver, or empty if unknown.
    battery_saver: str = ""
    #: When it began, on the timeline.
    start_ns: int = 0
    #: How far the device's clock had moved against the timeline, which stands still during sleep.
    #: Unix time is `wall_clock_ns`, plus this, plus the time on the timeline.
    clock_shift_ms: int = 0
    #: From its start to its end.
    duration_ns: int = 0
    #: From its start to the first generated token, or -1 if unknown.
    first_token_ns: int = -1
    #: The time spent on the prompt, or -1 if unknown.
    prompt_ns: int = -1
    #: The prompt's length, or -1 if unknown.
    prompt_tokens: int = -1
    #: The reply's length, or -1 if unknown.
    generated_tokens: int = -1
    #: How often the app was handed a piece of the reply. A piece may be several tokens.
    pieces: int = 0
    #: It ended with an error.
    failed: bool = False
    #: The app or its user stopped it. It has then neither failed nor finished.
    cancelled: bool = False


@dataclass(frozen=True)
class Death:
    """One run or reply that began and never ended, because its process did."""

    #: An index into `methods`; -1 for all that were past the limit of methods.
    method: int = -1
    #: The tag that the app gave to the run, or to its thread.
    tag: str = ""
    #: For each input its sizes, or null if it is no tensor. Absent if shapes were not recorded.
    shapes: Shapes | None = None
    #: Android's thermal status, or empty if unknown.
    thermal_status: str = ""
    #: Android's battery saver, or empty if unknown.
    battery_saver: str = ""
    #: It was a reply of a language model.
    generation: bool = False
    #: Why the process ended, from Android's `ApplicationExitInfo`. It is empty before Android 11,
    #: and if etprof was given no `Context`. `reboot` means that Android has no record of it and has
    #: restarted since.
    exit_reason: str = ""
    #: The signal that ended the process, or its exit code; 0 if unknown.
    exit_status: int = 0
    #: Unix time at which the process ended, or 0 if unknown.
    exit_time_ms: int = 0


@dataclass(frozen=True)
class Capture:
    """What etprof's trailer says about the whole file."""

    #: 32 random hex digits, new whenever the capture starts or is emptied. Files with different ids
    #: share no run. Of two files with the same id, the later one counts the earlier one's runs too.
    capture_id: str = ""
    #: Unix time of the timeline's zero, by the device's clock when recording began. See
    #: `clock_shift_ms`.
    wall_clock_ns: int = 0
    #: `operators` or `runs`.
    level: str = "operators"
    #: The share of runs that were timed, from 0 to 1.
    sample_rate: float = 1.0
    #: Runs that took no longer than this were counted in `contexts` but not kept; 0 keeps all.
    slower_than_ns: int = 0
    #: Inferences that were recorded but lost to the size limit.
    dropped_runs: int = 0
    #: Strings, each optional: `device`, `manufacturer`, `os_version`, `abi`, `soc`, `ram_gb`,
    #: `app`, `library_version`, `executorch_version`, and what the app gave to `setLabel`, such as
    #: `app_version`.
    labels: Mapping[str, str] = field(default_factory=dict)
    #: The methods that the runs, contexts and generations refer to.
    methods: tuple[Method, ...] = ()
    #: 32 random hex digits, the same in all the files of one recording, from its start to its end.
    recording_id: str = ""
    #: 32 random hex digits, the same in all the files of one process.
    process_id: str = ""
    #: Counts of all inferences that were timed, kept or not. etprof's first release wrote none.
    contexts: tuple[Context, ...] = ()
    #: Replies of a language model.
    generations: tuple[Generation, ...] = ()
    #: Generations that were lost to the size limit.
    dropped_generations: int = 0
    #: Inferences that were timed but are in no context, because memory ran out or the size limit
    #: was too small even for counts.
    uncounted_runs: int = 0
    #: The device's `CLOCK_MONOTONIC` at the timeline's zero, or -1. It is -1 in a trace that a
    #: server asked for.
    monotonic_ns: int = -1
    #: The same for `CLOCK_BOOTTIME`, as it was when recording began. That clock moves on while the
    #: device sleeps, and the timeline does not.
    boottime_ns: int = -1
    #: Runs that were under way when their process ended. They are in no context.
    deaths: tuple[Death, ...] = ()
    #: Recorded runs that will never be uploaded, by reason: `app_ended`, `capture_full`, `cleared`,
    #: `over_quota`, `spool_full` or `not_written`. Each is in one file only, so files add up.
    lost_runs: Mapping[str, int] = field(default_factory=dict)
    #: True if a run that kills this process is reported, in the `deaths` of another file. Without
    #: this key, deaths are unknown.
    reports_deaths: bool = False


def _absent() -> NDArray[np.int64]:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Runs:
    """Loads and inferences in stored order. A file that etprof did not write has only `name`."""

    #: An index into `Trace.strings`, or -1. "Default" is a load and "Execute" an inference.
    name: NDArray[np.int32]
    #: An index into `methods`, or -1.
    method: NDArray[np.int64] = field(default_factory=_absent)
    #: The system's id of the calling thread, or 0. The monitor writes Java's id of the thread that
    #: ended the run.
    thread: NDArray[np.int64] = field(default_factory=_absent)
    #: CPU time of that thread during the run, or -1 if it was not measured.
    cpu_ns: NDArray[np.int64] = field(default_factory=_absent)
    #: ExecuTorch's error code; 0 is success. The monitor writes 1 for any exception.
    error: NDArray[np.int64] = field(default_factory=_absent)
    #: How many times this method had run since it was loaded, profiled or not: 0 for the first
    #: inference, -1 for a load or if unknown.
    sequence: NDArray[np.int64] = field(default_factory=_absent)
    #: An index into `contexts`; -1 for a load or if unknown.
    context: NDArray[np.int64] = field(default_factory=_absent)
    #: How many tokens a language model had been given before this run, as the app said; or -1.
    position: NDArray[np.int64] = field(default_factory=_absent)
    #: How far the device's clock had moved against the timeline, which stands still during sleep.
    #: Unix time is `wall_clock_ns`, plus this, plus the time on the timeline.
    clock_shift_ms: NDArray[np.int64] = field(default_factory=_absent)

    def __post_init__(self) -> None:
        for column, unknown in UNKNOWN.items():
            if not len(getattr(self, column)):
                object.__setattr__(self, column, np.full(len(self), unknown, np.int64))

    def __len__(self) -> int:
        return len(self.name)
