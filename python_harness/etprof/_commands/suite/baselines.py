"""The gate that a suite's `baseline` asks for."""

from collections.abc import Sequence
from pathlib import Path

from etprof._analysis.verdicts.rules import Rules
from etprof._base.errors import EtprofError
from etprof._commands.suite.run import BaselineVerdict
from etprof._commands.suite.suite import Baseline, SuiteTest
from etprof._devices.interface import Device
from etprof._document import comparison as wording
from etprof._measure.comparing.compare import Side, compare_on
from etprof._measure.comparing.replies import check_can_decode
from etprof._measure.comparing.traces import is_model, read_traces
from etprof._measure.prompted import Lengths, Prompted, load_prompted
from etprof._measure.workload import Workload, load_workload


class Baselines:
    """Reads every baseline at once, so that a bad one is refused before anything runs."""

    def __init__(self, suite: Path, tests: Sequence[SuiteTest]) -> None:
        self._gates: dict[str, tuple[Side, Rules]] = {}
        for index, test in enumerate(tests):
            if baseline := test.baseline:
                try:
                    side = _open(baseline, test.workload)
                except EtprofError as error:
                    raise EtprofError(f"{suite}: tests[{index}].baseline: {error}") from None
                rules = Rules(
                    baseline.fail_above,
                    fail_unclear=baseline.fail_unclear,
                    thresholds=baseline.thresholds,
                )
                self._gates[test.name] = side, rules

    def check(self, test: SuiteTest, device: Device) -> BaselineVerdict:
        side, rules = self._gates[test.name]
        comparison, _ = compare_on(device, side, test.workload, rules)
        sentences = [wording.headline(comparison), *wording.answers(comparison)]
        sentences += [*wording.gate(comparison), *comparison.warnings]
        if comparison.verdict == "unclear":
            sentences += wording.evidence(comparison)
        said = " ".join([*sentences, *comparison.notes])
        said = said.replace("--fail-unclear", "`fail_unclear`").replace("--min-sqnr", "`min_sqnr`")
        return BaselineVerdict(comparison.fails, f"against {comparison.before.name}: {said}")


def _open(baseline: Baseline, workload: Workload | Prompted) -> Side:
    if isinstance(workload, Prompted):
        check_can_decode(workload)
        request = workload.request
        lengths = Lengths(len(request.prompt), request.tokens, request.depth)
        return load_prompted(baseline.path, baseline.data, None, lengths, request.threads)
    method = workload.method.name
    if is_model(baseline.path):
        return load_workload(
            baseline.path,
            data=baseline.data,
            inputs=workload.samples[0].parent if workload.samples else workload.inputs_file,
            method=method,
            threads=workload.threads,
            case=workload.case,
        )
    if baseline.thresholds:
        raise EtprofError(
            f"{baseline.path}: traces hold no outputs to check accuracy against. "
            "Give a model, or add `expected`."
        )
    return read_traces(baseline.path, method=method)
