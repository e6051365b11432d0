"""Time by layer and by source line. Each adds up to the total, with a row for what has neither."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from etprof._analysis.profile import Row
from etprof._explain.results import ROOT, UNPLACED, LayerTime, Origin, SourceTime
from etprof._model import record

Placed = Sequence[tuple[Row, Origin]]


def by_layer(rows: Placed, export: record.ExportedMethod) -> tuple[LayerTime, ...]:
    own: dict[str | None, list[tuple[Row, Origin]]] = defaultdict(list)
    totals: Counter[str] = Counter()
    children: dict[str, set[str]] = defaultdict(set)
    for row, origin in rows:
        own[origin.layer].append((row, origin))
    for layer, members in own.items():
        time = sum(row.self_ns for row, _ in members)
        while layer is not None:
            totals[layer] += time
            parent = layer.rpartition(".")[0] if layer else None
            if parent is not None:
                children[parent].add(layer)
            layer = parent

    def walk(layer: str, depth: int) -> Iterator[LayerTime]:
        members = sorted(own[layer], key=lambda member: -member[0].self_ns)
        yield LayerTime(
            name=layer or ROOT,
            module=export.modules.get(layer),
            self_ns=sum(row.self_ns for row, _ in members),
            total_ns=totals[layer],
            inferred_ns=sum(row.self_ns for row, origin in members if origin.inferred),
            source=next((origin.source for _, origin in members if origin.source), None),
            depth=depth,
        )
        for child in sorted(children[layer], key=lambda name: (-totals[name], name)):
            yield from walk(child, depth + 1)

    unplaced = sum(row.self_ns for row, _ in own[None])
    return (*walk("", 0), LayerTime(UNPLACED, None, unplaced, unplaced, 0, None, 0))


def by_source(rows: Placed, export: record.ExportedMethod) -> tuple[SourceTime, ...]:
    times: Counter[str | None] = Counter()
    for row, origin in rows:
        times[origin.source] += row.self_ns
    code = {node.source: node.code for nodes in export.nodes.values() for node in nodes}
    lines = [SourceTime(line, code[line], time) for line, time in times.most_common() if line]
    return (*lines, SourceTime(UNPLACED, "", times[None]))
