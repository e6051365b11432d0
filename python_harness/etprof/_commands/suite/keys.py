"""The keys of a suite file: docs/compare.md describes them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from etprof._measure.plan import DEFAULT_TIMEOUT_S, MAX_RUNS, MAX_THREADS, MAX_TIMEOUT_S, MAX_TOKENS

MAX_TESTS = 1000


_Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
_NotNegative = Annotated[float, Field(ge=0)]
_Positive = Annotated[float, Field(gt=0)]
_Percent = Annotated[float, Field(ge=0, le=100)]

THRESHOLDS = ("min_sqnr", "min_cosine", "max_error", "min_top1", "min_top5", "max_kl", "min_metric")
_FOR_REPLIES = {"budget_ttft_ms", "min_prefill_tokens_per_s", "min_decode_tokens_per_s"}
_OF_A_TEXT = {"tokenizer", "window"}
_SWITCHES = ("fail_unclear", "outputs_differ")
#: These compare a language model's predictions with its baseline's.
_FOR_PREDICTIONS = {"max_kl", "min_top1", "min_top5", "max_perplexity_rise", "outputs_differ"}
_FOR_RUNS = {
    "budget_ms",
    "budget_p90_ms",
    "method",
    "inputs",
    "expected",
    "rtol",
    "atol",
    "metric",
    *THRESHOLDS,
} - _FOR_PREDICTIONS


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _has_a_value(cls, value: Any, info: ValidationInfo) -> Any:
        """A blank `budget_ms:` must not switch a check off, nor `runs: yes` mean 1."""
        if value is None:
            raise ValueError("has no value; give one, or remove the key")
        if isinstance(value, bool) and info.field_name not in _SWITCHES:
            raise ValueError("YAML reads this as true or false; give a number, or quote text")
        return value


class BudgetSection(_Section):
    budget_ms: _Positive | None = None
    budget_p90_ms: _Positive | None = None
    budget_load_ms: _Positive | None = None
    budget_memory_mib: _Positive | None = None
    budget_size_mib: _Positive | None = None
    budget_ttft_ms: _Positive | None = None
    min_prefill_tokens_per_s: _Positive | None = None
    min_decode_tokens_per_s: _Positive | None = None
    max_perplexity: _Positive | None = None

    def limits(self) -> dict[str, float]:
        return self.model_dump(include=set(BudgetSection.model_fields), exclude_none=True)


class LlmSection(_Section):
    prompt_tokens: Annotated[int, Field(ge=1, le=MAX_TOKENS)] | None = None
    generated_tokens: Annotated[int, Field(ge=1, le=MAX_TOKENS)] | None = None
    depth: Annotated[int, Field(ge=0, le=MAX_TOKENS)] = 0
    text: _Text | None = None
    tokenizer: _Text | None = None
    window: Annotated[int, Field(ge=2, le=MAX_TOKENS)] | None = None


class TestSection(BudgetSection):
    model: _Text
    name: Annotated[_Text, Field(max_length=200)] | None = None
    data: list[_Text] = []
    etrecord: _Text | None = None
    method: _Text | None = None
    inputs: _Text | None = None
    expected: _Text | None = None
    rtol: _NotNegative | None = None
    atol: _NotNegative | None = None
    min_sqnr: Annotated[float, Field(gt=-300, le=300)] | None = None
    min_cosine: Annotated[float, Field(ge=-1, le=1)] | None = None
    max_error: _NotNegative | None = None
    min_top1: _Percent | None = None
    min_top5: _Percent | None = None
    max_kl: _NotNegative | None = None
    max_perplexity_rise: _NotNegative | None = None
    metric: _Text | None = None
    min_metric: float | None = None
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] | None = None
    threads: Annotated[int, Field(ge=0, le=MAX_THREADS)] = 0
    llm: LlmSection | None = None
    devices: dict[_Text, BudgetSection] = {}
    timeout_s: Annotated[float, Field(gt=0, le=MAX_TIMEOUT_S)] = DEFAULT_TIMEOUT_S
    baseline: _Text | None = None
    baseline_data: list[_Text] = []
    fail_above: _NotNegative | None = None
    fail_unclear: bool | None = None
    outputs_differ: bool = False

    @field_validator("data", "baseline_data", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("min_top1", "min_top5")
    @classmethod
    def _is_no_fraction(cls, value: float) -> float:
        """Read as a percentage, a share of 0.99 would let nearly any model pass."""
        if 0 < value <= 1:
            raise ValueError(f"this is a percentage; write {100 * value:g}")
        return value

    @model_validator(mode="after")
    def _has_no_idle_key(self) -> "TestSection":
        given = self.model_fields_set.union(*(own.limits() for own in self.devices.values()))
        if self.llm and (others := given & _FOR_RUNS):
            raise ValueError(f"{min(others)} is for single runs, and does not go with llm")
        of_a_text = given & {"max_perplexity", "max_perplexity_rise"}
        if self.llm:
            of_a_text |= (given & _FOR_PREDICTIONS) | (self.llm.model_fields_set & _OF_A_TEXT)
        if of_a_text and not (self.llm and self.llm.text):
            raise ValueError(f"{min(of_a_text)} does nothing without a text under llm; add that")
        if self.llm and not self.baseline and (idle := given & _FOR_PREDICTIONS):
            raise ValueError(f"{min(idle)} does nothing without baseline; add that, or remove it")
        needs = dict.fromkeys(("fail_above", "baseline_data", *_SWITCHES), "baseline")
        needs["min_metric"] = "metric"
        for key, needed in (needs | dict.fromkeys(sorted(_FOR_REPLIES), "llm")).items():
            if key in given and needed not in given:
                raise ValueError(f"{key} does nothing without {needed}; add that, or remove it")
        return self


class SuiteFile(_Section):
    version: Literal[1, "1"] = 1
    tests: Annotated[list[TestSection], Field(min_length=1, max_length=MAX_TESTS)]
