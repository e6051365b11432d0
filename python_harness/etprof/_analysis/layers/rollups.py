"""Time by layer and by source line. Each adds up to the total, with a row for what has neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from etprof._analysis.layers.results import ROOT, UNPLACED, LayerTime, Origin, SourceTime

#: Each row's self time, with its origin.
Placed = Sequence[tuple[int, Origin]]

# Only the first number: a later one tells apart the layers of one block.
_BLOCK_NUMBER = re.compile(r"(?<![^.])\d+(?![^.])")


def block_patterns(layers: Iterable[str]) -> dict[str, str]:
    """For each layer in one of several numbered blocks, a name such as "layers.*.attention"."""
    found = {layer: number for layer in layers if (number := _BLOCK_NUMBER.search(layer))}
    numbers = defaultdict(set)
    for layer, number in found.items():
        numbers[layer[: number.start()]].add(number[0])
    return {
        layer: f"{layer[: number.start()]}*{layer[number.end() :]}"
        for layer, number in found.items()
        if len(numbers[layer[: number.start()]]) > 1
    }


def by_layer(rows: Placed, modules: Mapping[str, str]) -> tuple[LayerTime, ...]:
    """`modules` has the class of each layer."""
    own: dict[str | None, list[tuple[int, Origin]]] = defaultdict(list)
    totals: Counter[str] = Counter()
    children: dict[str, set[str]] = defaultdict(set)
    for time, origin in rows:
        own[origin.layer].append((time, origin))
    for layer, members in own.items():
        total = sum(time for time, _ in members)
        while layer is not None:
            totals[layer] += total
            parent = layer.rpartition(".")[0] if layer else None
            if parent is not None:
                children[parent].add(layer)
            layer = parent

    def walk(layer: str, depth: int) -> Iterator[LayerTime]:
        members = sorted(own[layer], key=lambda member: -member[0])
        yield LayerTime(
            name=layer or ROOT,
            module=modules.get(layer),
            self_ns=sum(time for time, _ in members),
            total_ns=totals[layer],
            inferred_ns=sum(time for time, origin in members if origin.inferred),
            source=next((origin.source for _, origin in members if origin.source), None),
            depth=depth,
        )
        for child in sorted(children[layer], key=lambda name: (-totals[name], name)):
            yield from walk(child, depth + 1)

    unplaced = sum(time for time, _ in own[None])
    return (*walk("", 0), LayerTime(UNPLACED, None, unplaced, unplaced, 0, None, 0))


def by_source(rows: Placed, code: Mapping[str | None, str]) -> tuple[SourceTime, ...]:
    """`code` has the text of each line."""
    times: Counter[str | None] = Counter()
    for time, origin in rows:
        times[origin.source] += time
    lines = [SourceTime(line, code[line], time) for line, time in times.most_common() if line]
    return (*lines, SourceTime(UNPLACED, "", times[None]))
