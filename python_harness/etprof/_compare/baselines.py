"""The gate that a suite's `baseline` asks for."""

from collections.abc import Sequence
from pathlib import Path

from etprof._compare import wording
from etprof._compare.compare import Side, compare_on
from etprof._compare.rules import Rules
from etprof._compare.sides import is_model, read_traces
from etprof._devices.interface import Device
from etprof._errors import EtprofError
from etprof._jobs.workload import Workload, load_workload
from etprof._suites.run import BaselineVerdict
from etprof._suites.suite import Baseline, SuiteTest


class Baselines:
    """Reads every baseline at once, so that a bad one is refused before anything runs."""

    def __init__(self, suite: Path, tests: Sequence[SuiteTest]) -> None:
        self._gates: dict[str, tuple[Side, Rules]] = {}
        for index, test in enumerate(tests):
            if test.baseline:
                try:
                    side = _open(test.baseline, test.workload)
                except EtprofError as error:
                    raise EtprofError(f"{suite}: tests[{index}].baseline: {error}") from None
                self._gates[test.name] = side, Rules(test.baseline.fail_above)

    def check(self, test: SuiteTest, device: Device) -> BaselineVerdict:
        side, rules = self._gates[test.name]
        comparison = compare_on(device, side, test.workload, rules)
        sentences = [wording.headline(comparison), *wording.gate(comparison)]
        if comparison.verdict == "unclear":
            sentences += wording.evidence(comparison)
        said = " ".join([*sentences, *comparison.notes])
        return BaselineVerdict(comparison.fails, f"against {comparison.before.name}: {said}")


def _open(baseline: Baseline, workload: Workload) -> Side:
    method = workload.method.name
    if not is_model(baseline.path):
        return read_traces(baseline.path, method=method)
    return load_workload(
        baseline.path,
        data=baseline.data,
        inputs=workload.inputs_file,
        method=method,
        threads=workload.threads,
    )
