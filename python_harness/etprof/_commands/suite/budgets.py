"""The limits that a suite sets on what is measured."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from etprof._base.units import duration, size, token_rate
from etprof._commands.suite.results import TestResult


class _Budget(NamedTuple):
    what: str
    #: The value is the field `name` of the first of these fields of a result that is set.
    holders: tuple[str, ...]
    name: str


#: By their keys in a suite. A key's end names its unit.
_BUDGETS = {
    "budget_ms": _Budget("the median", ("timing",), "p50_ns"),
    "budget_p90_ms": _Budget("the 90th percentile", ("timing",), "p90_ns"),
    "budget_load_ms": _Budget("the load", ("timing", "llm"), "load_ns"),
    "budget_memory_mib": _Budget("the peak memory", ("memory",), "peak_bytes"),
    "budget_size_mib": _Budget("the size of the files", (), "file_bytes"),
    "budget_ttft_ms": _Budget("the time to the first token", ("llm",), "ttft_ns"),
    "min_prefill_tokens_per_s": _Budget("the prefill", ("llm",), "prefill_tokens_per_s"),
    "min_decode_tokens_per_s": _Budget("the decode", ("llm",), "decode_tokens_per_s"),
    "max_perplexity": _Budget("the perplexity", ("text",), "perplexity"),
}


@dataclass(frozen=True)
class Budgets:
    limits: Mapping[str, float] = field(default_factory=dict)
    #: By a pattern for a device's name, model or ABI. A later one overrides an earlier one.
    by_device: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def on(self, names: Sequence[str]) -> dict[str, float]:
        """The limits for a device that goes by these names."""
        limits = dict(self.limits)
        for pattern, own in self.by_device.items():
            if any(_matches(name, pattern) for name in names):
                limits |= own
        return limits


def overruns(result: TestResult) -> Iterator[str]:
    """One sentence for each of the result's budgets, and each size of input, that is not kept."""
    for key, limit in result.budgets.items():
        what, holders, name = _BUDGETS[key]
        holder = next(filter(None, (getattr(result, each) for each in holders)), result)
        measured = {what: holder}
        if result.sizes and holders == ("timing",):
            measured = {f"{what} at {each.sizes}": each.timing for each in result.sizes}
        for what, holder in measured.items():
            if (value := getattr(holder, name, None)) is None:
                yield f"{what} could not be measured here, so {key} cannot be checked"
            elif key.endswith("_ms") and value > limit * 1e6:
                yield f"{what}, {duration(value)}, is over the budget of {limit:g} ms"
            elif key.endswith("_mib") and value > limit * (1 << 20):
                yield f"{what}, {size(value)}, is over the budget of {limit:g} MiB"
            elif key.endswith("_per_s") and value < limit:
                yield f"{what}, {token_rate(value)}, is under the minimum of {limit:g} tok/s"
            elif key.startswith("max_") and value > limit:
                yield f"{what}, {value:.5g}, is over the limit of {limit:g}"


def _matches(name: str, pattern: str) -> bool:
    """Only * and ? are special: an IPv6 address has brackets."""
    return fnmatchcase(name.casefold(), pattern.strip().casefold().replace("[", "[[]"))
