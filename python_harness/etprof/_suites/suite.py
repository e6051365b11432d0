"""The suite file: docs/suites.md describes it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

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
from etprof._suites.outputs import Expectation, load_expectation
from etprof._yaml import load_yaml

MAX_TESTS = 1000


def _can_name_a_file(text: str) -> str:
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        raise ValueError("this locale's file names lack its letters; set PYTHONUTF8=1") from None
    return text


_Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$"), AfterValidator(_can_name_a_file)]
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
        needs = {"rtol": "expected", "atol": "expected"}
        needs |= {"fail_above": "baseline", "baseline_data": "baseline"}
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
    safe = re.sub(r"[^\w.+-]|^\.", "_", name)
    return safe.encode()[:200].decode(errors="ignore")


def load_suite(path: Path) -> list[SuiteTest]:
    """Read a suite and check every file that it names."""
    tests: dict[str, SuiteTest] = {}
    for index, section in enumerate(load_yaml(path, "suite", _SuiteFile).tests):
        try:
            test = _load_test(section, path.parent)
        except EtprofError as error:
            raise EtprofError(f"{path}: tests[{index}]: {error}") from None
        if (first := tests.setdefault(file_name(test.name).casefold(), test)) is not test:
            raise EtprofError(
                f"{path}: tests[{index}]: {test.name!r} and the earlier {first.name!r} would "
                "share a trace file. Give each test a `name` of its own."
            )
    return list(tests.values())


def _load_test(section: _TestSection, folder: Path) -> SuiteTest:
    files = []

    def locate(text: str) -> Path:
        path = Path(text.replace("\\", "/"))  # as typed on Windows
        files.append(path.expanduser() if path.parts[:1] == ("~",) else folder / path)
        return files[-1]

    workload = load_workload(
        locate(section.model),
        data=[locate(text) for text in section.data],
        inputs=locate(section.inputs) if section.inputs else None,
        etrecord=locate(section.etrecord) if section.etrecord else None,
        method=section.method,
        threads=section.threads,
    )
    expectation = baseline = None
    if section.expected:
        expected = locate(section.expected)
        expectation = load_expectation(expected, workload.method, section.rtol, section.atol)
    if section.baseline:
        data = tuple(locate(text) for text in section.baseline_data)
        baseline = Baseline(locate(section.baseline), data, section.fail_above)
    return SuiteTest(
        name=section.name or workload.model.stem,
        workload=workload,
        plan=thorough_plan(section.runs, section.timeout_s),
        expectation=expectation,
        budget_ms=section.budget_ms,
        baseline=baseline,
        files=tuple(files),
    )
