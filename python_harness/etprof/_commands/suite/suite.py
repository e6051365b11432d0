"""Reading a suite, and checking every file that it names."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from etprof._analysis.accuracy.metric import check_metric, read_metric
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._base.errors import EtprofError
from etprof._base.yaml import load_yaml
from etprof._commands.suite.budgets import Budgets
from etprof._commands.suite.keys import MAX_TESTS, THRESHOLDS, SuiteFile, TestSection
from etprof._measure.expected import Expectation, load_expectation
from etprof._measure.plan import Plan, thorough_plan
from etprof._measure.prompted import Lengths, Prompted, TextChoice, load_prompted
from etprof._measure.workload import Workload, load_workload
from etprof._model.bundled import count_cases


@dataclass(frozen=True)
class Baseline:
    path: Path  #: a model, a trace or a folder of traces
    data: tuple[Path, ...]  #: a model's .ptd files
    fail_above: float | None  #: percent. This and the next are None if the suite does not say.
    fail_unclear: bool | None
    outputs_differ: bool
    thresholds: Thresholds  #: for the test's outputs against the baseline model's
    text: TextChoice | None
    max_perplexity_rise: float | None


@dataclass(frozen=True)
class SuiteTest:
    name: str
    workload: Workload | Prompted
    plan: Plan
    expectation: Expectation | None
    budgets: Budgets
    baseline: Baseline | None
    files: tuple[Path, ...]  #: all that it names


def file_name(name: str) -> str:
    """A test's or a device's name as a file's, which stays in its folder on any system."""
    encoding = sys.getfilesystemencoding()  # in an ASCII locale, "é" becomes "_xe9"
    safe = re.sub(r"[^\w.+-]|^\.", "_", name.encode(encoding, "backslashreplace").decode(encoding))
    return safe.encode()[:200].decode(errors="ignore")


def load_suite(path: Path) -> list[SuiteTest]:
    """Read a suite and check every file that it names."""
    tests: dict[str, SuiteTest] = {}
    for index, section in enumerate(load_yaml(path, "suite", SuiteFile).tests):
        try:
            for method, case in _cases(section, path.parent):
                if len(tests) == MAX_TESTS:
                    raise EtprofError(f"makes the suite over {MAX_TESTS:,} tests. Split it.")
                test = _load_test(section, path.parent, method, case)
                if (first := tests.setdefault(file_name(test.name).casefold(), test)) is not test:
                    raise EtprofError(
                        f"{test.name!r} and the earlier {first.name!r} would share a trace file. "
                        "Give each test a `name` of its own."
                    )
        except EtprofError as error:
            raise EtprofError(f"{path}: tests[{index}]: {error}") from None
    return list(tests.values())


def _locate(text: str, folder: Path) -> Path:
    # The suite is UTF-8, and so are file names on disk, whatever the locale says.
    path = Path(os.fsdecode(text.replace("\\", "/").encode()))  # as typed on Windows
    return path.expanduser() if path.parts[:1] == ("~",) else folder / path


def _cases(section: TestSection, folder: Path) -> list[tuple[str | None, int | None]]:
    """A bundled program with no `inputs` is a test for each case: its method and its number."""
    counts = {} if section.inputs or section.llm else count_cases(_locate(section.model, folder))
    chosen = [method for method in counts if section.method in (None, method)]
    return [(m, case) for m in chosen for case in range(counts[m])] or [(section.method, None)]


def _load_test(
    section: TestSection, folder: Path, method: str | None, case: int | None
) -> SuiteTest:
    files = []

    def locate(text: str) -> Path:
        files.append(_locate(text, folder))
        return files[-1]

    model, data = locate(section.model), [locate(text) for text in section.data]
    etrecord = locate(section.etrecord) if section.etrecord else None
    name = section.name or os.fsencode(model.stem).decode(errors="replace")
    expected = locate(section.expected) if section.expected else None
    if case is not None:
        name, expected = f"{name}.{method}.{case}", expected or model
    idle = {
        "rtol",
        "atol",
        *(() if section.baseline else (*THRESHOLDS, "metric")),
    } & section.model_fields_set
    if idle and not expected:
        raise EtprofError(f"{max(idle)} does nothing without expected; add that, or remove it.")
    metric = read_metric(section.metric, folder) if section.metric else None
    if metric:
        check_metric(metric)
    thresholds = Thresholds(metric=metric, **section.model_dump(include=set(THRESHOLDS)))

    workload: Workload | Prompted
    expectation = baseline = text = None
    if llm := section.llm:
        lengths = Lengths(llm.prompt_tokens, llm.generated_tokens, llm.depth)
        workload = load_prompted(model, data, etrecord, lengths, section.threads)
        if llm.text:
            tokenizer = locate(llm.tokenizer) if llm.tokenizer else None
            text = TextChoice(locate(llm.text), tokenizer, llm.window)
            workload = text.give_to(workload)
    else:
        workload = load_workload(
            model,
            data=data,
            inputs=locate(section.inputs) if section.inputs else None,
            etrecord=etrecord,
            method=method,
            threads=section.threads,
            case=case or 0,
        )
        if expected:
            expectation = load_expectation(
                expected, workload, section.rtol, section.atol, thresholds
            )
    is_bounded = thresholds or section.max_perplexity_rise is not None
    if section.outputs_differ and is_bounded and not expected:
        raise EtprofError("outputs_differ goes against a bound on the outputs. Keep one of them.")
    if section.baseline:
        baseline = Baseline(
            locate(section.baseline),
            tuple(locate(text) for text in section.baseline_data),
            section.fail_above,
            section.fail_unclear,
            section.outputs_differ,
            Thresholds() if expected else thresholds,
            text,
            section.max_perplexity_rise,
        )
    by_device = {pattern: own.limits() for pattern, own in section.devices.items()}
    return SuiteTest(
        name=name,
        workload=workload,
        plan=thorough_plan(section.runs, section.timeout_s),
        expectation=expectation,
        budgets=Budgets(section.limits(), by_device),
        baseline=baseline,
        files=tuple(files),
    )
