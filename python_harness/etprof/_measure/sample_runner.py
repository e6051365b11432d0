"""Running lowered models on the device: for their outputs, their profile and their speed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from etprof._analysis.accuracy.agreement import Accuracy, OutputArrays, accuracy
from etprof._analysis.explain import explain
from etprof._analysis.verdicts.results import Comparison
from etprof._analysis.verdicts.rules import LOOKS, Rules
from etprof._devices.interface import Device
from etprof._measure.comparing.compare import compare_on
from etprof._measure.comparing.turns import profile_of
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.samples import arrays_of
from etprof._measure.workload import Workload, load_workload

_PROFILE_PLAN = Plan(0.1, 1.0, timed=Phase(1, 1, 0), profiled=Phase(5, 30, 1.0))


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[str, ...]  #: their rules, the costliest first
    shares: dict[str, float]  #: of a run's time, by kind of operator
    glue: float  #: the share of ExecuTorch's own kernels, but for normalisations, which stay


@dataclass(frozen=True)
class SampleRunner:
    """The first sample is the one that is timed."""

    device: Device
    samples: Sequence[Path]
    threads: int
    time_limit_s: float | None
    scratch: Path

    def load(self, model: Path) -> Workload:
        return load_workload(model, inputs=self.samples[0], threads=self.threads)

    def outputs(self, workload: Workload) -> list[OutputArrays]:
        inputs = [workload.with_inputs(sample).inputs for sample in self.samples]
        [found] = Job(self.device, [workload], self.scratch).outputs([inputs])
        return [arrays_of(outputs) for outputs in found]

    def agreement(
        self, expected: Sequence[OutputArrays], actual: Sequence[OutputArrays]
    ) -> Accuracy:
        # A .pte first returns the inputs that it wrote to.
        return accuracy(
            (str(sample), wanted, found[-len(wanted) :])
            for sample, wanted, found in zip(self.samples, expected, actual, strict=True)
        )

    def diagnose(self, workload: Workload) -> Diagnosis:
        [measured] = Job(self.device, [workload], self.scratch).run(_PROFILE_PLAN)
        profile = profile_of(workload, measured)
        explanation = explain(profile, workload.files)
        total = sum(row.self_ns for row in profile.rows) or 1
        by_kind: Counter[str] = Counter()
        glue = 0
        for row, origin in zip(profile.rows, explanation.origins, strict=True):
            by_kind[origin.kind] += row.self_ns
            if row.role == "operator" and not origin.kind.endswith("norm"):
                glue += row.self_ns
        return Diagnosis(
            tuple(finding.rule for finding in explanation.findings),
            {kind: ns / total for kind, ns in by_kind.items()},
            glue / total,
        )

    def compare(self, before: Workload, after: Workload) -> Comparison:
        # A large model gets only two or three processes in the usual time, which prove nothing.
        rules = Rules(least_pairs=LOOKS[0] if self.time_limit_s is None else 1)
        comparison, _ = compare_on(self.device, before, after, rules, self.time_limit_s)
        return comparison
