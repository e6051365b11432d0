"""Which layers get 8 bits and which get 4, within a size."""

from collections.abc import Mapping, Sequence

import numpy as np

from etprof._pytorch.language.formats import Layer

#: The spare bytes are counted in this many equal parts.
_PARTS = 50_000


def total_size(layers: Sequence[Layer], bits: Mapping[str, int]) -> int:
    return sum(layer.size(bits[layer.name]) for layer in layers)


def fewest_bits(layers: Sequence[Layer]) -> dict[str, int]:
    return {layer.name: 4 if layer.allows_4_bits else 8 for layer in layers}


def choose_bits(layers: Sequence[Layer], harms: Mapping[str, float], room: int) -> dict[str, int]:
    """The choice with the least total harm that fits in `room` bytes. 4 bits everywhere must fit.

    This is the knapsack problem. Taking layers in order of harm for their size would not do, since
    one of them, the embedding, can be a quarter of the model.
    """
    bits = fewest_bits(layers)
    spare = room - total_size(layers, bits)
    part = max(1, spare // _PARTS)
    candidates = [layer for layer in layers if layer.allows_4_bits]
    costs = [-((layer.size(4) - layer.size(8)) // part) for layer in candidates]
    # best[n] is the most harm that n parts can remove, with the layers seen so far.
    best = np.zeros(spare // part + 1)
    taken = np.zeros((len(candidates), len(best)), bool)
    for index, (layer, cost) in enumerate(zip(candidates, costs, strict=True)):
        if cost < len(best):
            with_it = best[: len(best) - cost] + harms[layer.name]
            taken[index, cost:] = with_it > best[cost:]
            best[cost:] = np.maximum(best[cost:], with_it)
    left = len(best) - 1
    for index in reversed(range(len(candidates))):
        if taken[index, left]:
            bits[candidates[index].name] = 8
            left -= costs[index]
    return bits
