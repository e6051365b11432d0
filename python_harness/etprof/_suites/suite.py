"""The suite file: docs/suites.md describes it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from etprof._errors import EtprofError
from etprof._jobs.plan import (
    DEFAULT_TIMEOUT_S,
    MAX_RUNS,
    MAX_THREADS,
    MAX_TIMEOUT_S,
    Plan,
    thorough_plan,
)
from etprof._jobs.workload import Workload, load_workload
from etprof._model.bundled import count_cases
from etprof._suites.outputs import Expectation, load_expectation
from etprof._yaml import load_yaml

MAX_TESTS = 1000


_Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
_NotNegative = Annotated[float, Field(ge=0)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _has_a_value(cls, value: Any) -> Any:
        """A blank `budget_ms:` must not switch a check off, nor `runs: yes` mean 1."""
        if value is None:
            raise ValueError("has no value; give one, or remove the key")
        if isinstance(value, bool):
            raise ValueError("YAML reads this as true or false; give a number, or quote text")
        return value


class _TestSection(_Section):
    model: _Text
    name: Annotated[_Text, Field(max_length=200)] | None = None
    data: list[_Text] = []
    etrecord: _Text | None = None
    method: _Text | None = None
    inputs: _Text | None = None
    expected: _Text | None = None
    rtol: _NotNegative | None = None
    atol: _NotNegative | None = None
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None = None
    threads: Annotated[int, Field(ge=0, le=MAX_THREADS)] = 0
    budget_ms: Annotated[float, Field(gt=0)] | None = None
    timeout_s: Annotated[float, Field(gt=0, le=MAX_TIMEOUT_S)] = DEFAULT_TIMEOUT_S
    baseline: _Text | None = None
    baseline_data: list[_Text] = []
    fail_above: _NotNegative = 10.0

    @field_validator("data", "baseline_data", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_no_idle_key(self) -> "_TestSection":
        needs = {"fail_above": "baseline", "baseline_data": "baseline"}
        for key, needed in needs.items():
            if key in self.model_fields_set and needed not in self.model_fields_set:
                raise ValueError(f"{key} does nothing without {needed}; add that, or remove it")
        return self


class _SuiteFile(_Section):
    version: Literal[1, "1"] = 1
    tests: Annotated[list[_TestSection], Field(min_length=1, max_length=MAX_TESTS)]


@dataclass(frozen=True)
class Baseline:
    path: Path  #: a model, a trace or a folder of traces
    data: tuple[Path, ...]  #: a model's .ptd files
    fail_above: float  #: percent


@dataclass(frozen=True)
class SuiteTest:
    name: str
    workload: Workload
    plan: Plan
    expectation: Expectation | None
    budget_ms: float | None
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
    for index, section in enumerate(load_yaml(path, "suite", _SuiteFile).tests):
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


def _cases(section: _TestSection, folder: Path) -> list[tuple[str | None, int | None]]:
    """A bundled program with no `inputs` is a test for each case: its method and its number."""
    counts = {} if section.inputs else count_cases(_locate(section.model, folder))
    chosen = [method for method in counts if section.method in (None, method)]
    return [(m, case) for m in chosen for case in range(counts[m])] or [(section.method, None)]


def _load_test(
    section: _TestSection, folder: Path, method: str | None, case: int | None
) -> SuiteTest:
    files = []

    def locate(text: str) -> Path:
        files.append(_locate(text, folder))
        return files[-1]

    workload = load_workload(
        locate(section.model),
        data=[locate(text) for text in section.data],
        inputs=locate(section.inputs) if section.inputs else None,
        etrecord=locate(section.etrecord) if section.etrecord else None,
        method=method,
        threads=section.threads,
        case=case or 0,
    )
    name = section.name or os.fsencode(workload.model.stem).decode(errors="replace")
    expected = locate(section.expected) if section.expected else None
    if case is not None:
        name, expected = f"{name}.{method}.{case}", expected or workload.model
    expectation = baseline = None
    if expected:
        tolerances = section.rtol, section.atol
        expectation = load_expectation(expected, workload.method, *tolerances, workload.case)
    elif idle := {"rtol", "atol"} & section.model_fields_set:
        raise EtprofError(f"{max(idle)} does nothing without expected; add that, or remove it.")
    if section.baseline:
        data = tuple(locate(text) for text in section.baseline_data)
        baseline = Baseline(locate(section.baseline), data, section.fail_above)
    return SuiteTest(
        name=name,
        workload=workload,
        plan=thorough_plan(section.runs, section.timeout_s),
        expectation=expectation,
        budget_ms=section.budget_ms,
        baseline=baseline,
        files=tuple(files),
    )
