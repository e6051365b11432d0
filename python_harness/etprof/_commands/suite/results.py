"""What running a suite gave. `summary.json` is a DeviceResult, so its fields are promised."""

from dataclasses import asdict, dataclass, field
from typing import Literal

from etprof._analysis.accuracy.agreement import Agreement
from etprof._analysis.llm_quality import TextFigures
from etprof._analysis.stats import median
from etprof._devices.interface import DeviceInfo
from etprof._measure.conditions import Conditions
from etprof._measure.generation import Generated
from etprof._measure.memory import Memory
from etprof._measure.timing import Timing

SUMMARY_VERSION = 1


@dataclass(frozen=True)
class ReplyTiming:
    """A language model's replies with profiling off: the medians of their repeats."""

    prompt_tokens: int
    generated_tokens: int
    depth: int
    threads: int
    load_ns: int
    ttft_ns: float
    prefill_tokens_per_s: float
    decode_tokens_per_s: float | None

    @classmethod
    def of(cls, generated: Generated) -> "ReplyTiming":
        request, decode = generated.request, generated.decode_tokens_per_s
        return cls(
            len(request.prompt),
            request.tokens,
            request.depth,
            generated.threads,
            generated.load_ns,
            median(generated.ttft_ns),
            median(generated.prefill_tokens_per_s),
            None if decode is None else median(decode),
        )


@dataclass(frozen=True)
class SizeTiming:
    sizes: str  #: the range, such as "[1,17..32]"
    sample: str  #: the largest in that range, which was timed
    timing: Timing


@dataclass(frozen=True)
class SlowRow:
    name: str  #: as the trace stores it
    label: str  #: as reports show it
    layer: str | None
    self_ns: int  #: over all profiled runs
    share: float  #: of their total, from 0 to 1


@dataclass
class TestResult:
    name: str
    model: str
    #: failed: a wrong output, a missed budget or a slowdown. error: it could not be measured.
    status: Literal["passed", "failed", "error"] = "passed"
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0
    outputs_checked: int = 0
    budget_ms: float | None = None
    budgets: dict[str, float] = field(default_factory=dict)  #: on this device, by their keys
    file_bytes: int | None = None  #: of the model and its weights
    samples: int = 0  #: on which the outputs were checked
    accuracy: list[Agreement] = field(default_factory=list)  #: of each checked output
    timing: Timing | None = None  #: of the slowest size
    sizes: list[SizeTiming] = field(default_factory=list)  #: if the samples have several
    llm: ReplyTiming | None = None
    text: TextFigures | None = None
    memory: Memory | None = None
    conditions: Conditions | None = None
    thermal_state: str | None = None  #: just after the runs
    trace: str | None = None  #: a file beside the summary, as `report` is
    report: str | None = None
    slowest: list[SlowRow] = field(default_factory=list)


@dataclass
class DeviceResult:
    name: str
    info: DeviceInfo | None = None
    runtime: str | None = None
    #: Why the device could not be reached or set up, or was lost.
    error: str | None = None
    tests: list[TestResult] = field(default_factory=list)


def summary_of(device: DeviceResult) -> dict[str, object]:
    """The content of a device's `summary.json`."""
    return {"version": SUMMARY_VERSION, **asdict(device)}
