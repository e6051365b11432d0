"""Running lowered models on the device: for their outputs, their profile and their speed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from etprof._analysis.accuracy.agreement import OutputArrays
from etprof._analysis.explain import explain
from etprof._analysis.verdicts.results import Comparison
from etprof._analysis.verdicts.significance import CHECKS, Rules
from etprof._devices.interface import Device
from etprof._measure.arrays import runs_of
from etprof._measure.comparing.compare import compare_on
from etprof._measure.comparing.turns import profile_of
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.samples import arrays_of, has_state, run_sequences
from etprof._measure.sequences import SampleRuns
from etprof._measure.workload import Workload, load_workload

_PROFILE_PLAN = Plan(0.1, 1.0, timed=Phase(1, 1, 0), profiled=Phase(5, 30, 1.0))
#: A model without state is loaded once for this many runs.
_RUNS_PER_LOAD = 32


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[str, ...]  #: their rules, the costliest first
    shares: dict[str, float]  #: of a run's time, by kind of operator


@dataclass(frozen=True)
class SampleRunner:
    """The first sample is the one that is profiled. Each range of sizes is timed."""

    device: Device
    samples: Sequence[Path]
    threads: int
    time_limit_s: float | None
    scratch: Path

    def load(self, model: Path) -> Workload:
        return load_workload(model, inputs=runs_of(self.samples[0])[0], threads=self.threads)

    def discard(self, model: Path) -> None:
        """Delete a model that is no longer needed, here and on the device."""
        self.device.unstage(model)
        model.unlink()
        model.with_suffix(".etrecord").unlink(missing_ok=True)

    def outputs(self, workload: Workload, sequences: Sequence[SampleRuns]) -> list[OutputArrays]:
        """Those of every run. Each sequence starts with the state that a load leaves."""
        if not has_state(workload):
            files = tuple(file for sequence in sequences for file in sequence.files)
            starts = range(0, len(files), _RUNS_PER_LOAD)
            sequences = [SampleRuns("", files[start : start + _RUNS_PER_LOAD]) for start in starts]
        job = Job(self.device, [workload], self.scratch)
        return [arrays_of(outputs) for _, [outputs] in run_sequences(job, sequences)]

    def diagnose(self, workload: Workload) -> Diagnosis:
        [measured] = Job(self.device, [workload], self.scratch).run(_PROFILE_PLAN)
        profile = profile_of(workload, measured)
        explanation = explain(profile, workload.files)
        total = sum(row.self_ns for row in profile.rows) or 1
        by_kind: Counter[str] = Counter()
        for row, origin in zip(profile.rows, explanation.origins, strict=True):
            by_kind[origin.kind] += row.self_ns
        return Diagnosis(
            tuple(finding.rule for finding in explanation.findings),
            {kind: ns / total for kind, ns in by_kind.items()},
        )

    def compare(self, before: Workload, after: Workload) -> Comparison:
        # A large model gets only two or three processes in the usual time, which prove nothing.
        rules = Rules(least_pairs=CHECKS[0] if self.time_limit_s is None else 1)
        before, after = (replace(w, samples=tuple(self.samples)) for w in (before, after))
        comparison, _ = compare_on(
            self.device, before, after, rules, self.time_limit_s, times_only=True
        )
        return comparison
