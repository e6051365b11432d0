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


def by_layer(
    rows: Placed, modules: Mapping[str, str], usual: Sequence[int] = ()
) -> tuple[LayerTime, ...]:
    """`modules` has the class of each layer, and `usual` each row's time in a usual run."""
    own: dict[str | None, list[tuple[int, Origin]]] = defaultdict(list)
    usual_own: Counter[str | None] = Counter()
    totals: Counter[str] = Counter()
    usual_totals: Counter[str] = Counter()
    children: dict[str, set[str]] = defaultdict(set)
    for index, (time, origin) in enumerate(rows):
        own[origin.layer].append((time, origin))
        usual_own[origin.layer] += usual[index] if usual else time
    for layer, members in own.items():
        total, usual_total = sum(time for time, _ in members), usual_own[layer]
        while layer is not None:
            totals[layer] += total
            usual_totals[layer] += usual_total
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
            usual_ns=usual_own[layer],
            usual_total_ns=usual_totals[layer],
        )
        for child in sorted(children[layer], key=lambda name: (-totals[name], name)):
            yield from walk(child, depth + 1)

    time, usually = sum(time for time, _ in own[None]), usual_own[None]
    return (*walk("", 0), LayerTime(UNPLACED, None, time, time, 0, None, 0, usually, usually))


def by_source(
    rows: Placed, code: Mapping[str | None, str], usual: Sequence[int]
) -> tuple[SourceTime, ...]:
    """`code` has the text of each line."""
    times: Counter[str | None] = Counter()
    usually: Counter[str | None] = Counter()
    for (time, origin), usual_ns in zip(rows, usual, strict=True):
        times[origin.source] += time
        usually[origin.source] += usual_ns
    ranked = times.most_common()
    lines = [SourceTime(line, code[line], time, usually[line]) for line, time in ranked if line]
    return (*lines, SourceTime(UNPLACED, "", times[None], usually[None]))
