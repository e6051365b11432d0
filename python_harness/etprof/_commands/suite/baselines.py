"""The gate that a suite's `baseline` asks for."""

from collections.abc import Sequence
from pathlib import Path

from etprof._analysis.llm_quality import TextFigures
from etprof._analysis.verdicts.samples import Samples
from etprof._analysis.verdicts.significance import Rules
from etprof._base.errors import EtprofError
from etprof._commands.suite.run import BaselineVerdict
from etprof._commands.suite.suite import Baseline, SuiteTest
from etprof._devices.interface import Device
from etprof._document import comparison as wording
from etprof._measure.comparing.compare import Side, compare_on, has_too_few_processes
from etprof._measure.comparing.replies import check_can_decode
from etprof._measure.comparing.traces import is_model, read_traces
from etprof._measure.prompted import Lengths, Prompted, load_prompted
from etprof._measure.workload import Workload, load_workload

DEFAULT_LIMIT_PERCENT = 10.0

#: The sentences come from `compare` and name its flags, so each flag is replaced by its key.
_KEYS = {
    "--pass-unclear": "fail_unclear: false",
    "--outputs-differ": "outputs_differ: true",
    "--min-sqnr": "min_sqnr",
    "--min-top1": "min_top1",
    "--max-kl": "max_kl",
    "--inputs": "inputs",
}


class Baselines:
    """Reads every baseline at once, so that a bad one is refused before anything runs."""

    def __init__(self, suite: Path, tests: Sequence[SuiteTest]) -> None:
        self._gates: dict[str, tuple[Side, Rules]] = {}
        for index, test in enumerate(tests):
            if baseline := test.baseline:
                try:
                    side = _open(baseline, test.workload)
                    self._gates[test.name] = side, _rules(baseline, side, test.workload)
                except EtprofError as error:
                    raise EtprofError(f"{suite}: tests[{index}].baseline: {error}") from None

    def check(self, test: SuiteTest, device: Device) -> BaselineVerdict:
        side, rules = self._gates[test.name]
        comparison, _ = compare_on(device, side, test.workload, rules)
        sentences = [wording.headline(comparison), *wording.under_headline(comparison)]
        sentences += [*wording.answers(comparison), *wording.gate(comparison)]
        sentences += wording.warnings(comparison)
        if comparison.verdict == "unclear":
            sentences += wording.evidence(comparison)
        said = " ".join([*sentences, *comparison.notes])
        for flag, key in _KEYS.items():
            said = said.replace(flag, f"`{key}`")
        text = TextFigures.of(comparison.text) if comparison.text else None
        return BaselineVerdict(comparison.fails, f"against {comparison.before.name}: {said}", text)


def _rules(baseline: Baseline, side: Side, workload: Workload | Prompted) -> Rules:
    rules = Rules(
        DEFAULT_LIMIT_PERCENT if baseline.fail_above is None else baseline.fail_above,
        fail_unclear=baseline.fail_unclear is not False,
        thresholds=baseline.thresholds,
        outputs_differ=baseline.outputs_differ,
        max_perplexity_rise=baseline.max_perplexity_rise,
    )
    if isinstance(side, Samples) and has_too_few_processes(workload, side):
        if baseline.fail_above is None and not baseline.fail_unclear:
            return rules.at_the_floor()
        if rules.needs_several_processes:
            raise EtprofError(
                f"{wording.too_few_processes(rules)}. Give those, or remove fail_above and "
                f"fail_unclear to fail only beyond {rules.floor:g}%."
            )
    return rules


def _open(baseline: Baseline, workload: Workload | Prompted) -> Side:
    if isinstance(workload, Prompted):
        check_can_decode(workload)
        request = workload.request
        lengths = Lengths(len(request.prompt), request.tokens, request.depth)
        side = load_prompted(baseline.path, baseline.data, None, lengths, request.threads)
        return baseline.text.give_to(side, workload) if baseline.text else side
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
    if baseline.thresholds or baseline.thresholds.metric:
        raise EtprofError(
            f"{baseline.path}: traces hold no outputs to check accuracy against. "
            "Give a model, or add `expected`."
        )
    return read_traces(baseline.path, method=method)
