"""Whether two sets of runs can be set against each other."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

#: A tag and shapes, each empty or None where a trace does not say.
Inputs = TypeVar("Inputs", bound=tuple[object, object])

#: Less than this share of the runs moves a median little.
_FEW = 0.1


def is_fair_sample(runs: int, hidden: int) -> bool:
    """Whether the kept runs are like all of them, when a threshold hid the fastest."""
    return hidden <= _FEW * runs


def mixes_differ(first: Mapping[Inputs, int], second: Mapping[Inputs, int]) -> bool:
    """Each counts runs by their inputs."""
    shares = []
    for part in (0, 1):
        known = [_shares(mix, part) for mix in (first, second)]
        if all(known):
            shares.append(sum(min(share, known[1].get(key, 0)) for key, share in known[0].items()))
    return min(shares, default=1) < 1 - _FEW


def _shares(mix: Mapping[Inputs, int], part: int) -> dict[object, float]:
    runs: Counter[object] = Counter()
    for inputs, count in mix.items():
        if inputs[part] and count:
            runs[inputs[part]] += count
    total = sum(runs.values())
    return {key: count / total for key, count in runs.items()}
