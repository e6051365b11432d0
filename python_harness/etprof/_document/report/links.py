"""What each event belongs to, so that all the things on a page can select each other."""

from collections import Counter
from collections.abc import Sequence

from etprof._analysis.layers.results import ROOT, UNPLACED, Origin
from etprof._analysis.times import rollups
from etprof._analysis.times.profile import Row
from etprof._document.blocks import Block, Linked
from etprof._document.report import ranking, summary
from etprof._document.report.content import View
from etprof._document.terminal import clip

OUTSIDE = "(outside delegates)"


def row_key(row: Row | None) -> str:
    return "row:framework" if row is None or row.is_framework else f"row:{row.index}"


def type_key(row: Row) -> str:
    name, delegated = rollups.operator_key(row)
    return f"type:{'delegated ' * delegated}{clip(name)}"


def partition_key(instruction: int | None) -> str:
    return f"partition:{'none' if instruction is None else instruction}"


def layer_key(name: str) -> str:
    return f"layer:{clip(name)}"


def own_layer_key(name: str) -> str:
    """The layer's own operators, without the layers inside it."""
    return f"own:{clip(name)}"


def source_key(source: str) -> str:
    return f"source:{clip(source)}"


def place_key(place: ranking.Place) -> str:
    return f"place:{place}"


class Links:
    def __init__(self, view: View) -> None:
        self._view = view
        explanation = view.explanation
        self._names = names = {partition_key(None): (OUTSIDE, "")}
        for place, title in ranking.PLACES.items():
            names[place_key(place)] = title, ""
        for line in ranking.partition_lines(view):
            names[partition_key(line.instruction_id)] = clip(line.label), clip(line.label)
        for layer in explanation.layers:
            names[layer_key(layer.name)] = f"Layer {clip(layer.name)}", clip(layer.name)
            names[own_layer_key(layer.name)] = f"Layer {clip(layer.name)} itself", ""
        for each in explanation.sources:
            shown = clip(ranking.source_text(each.source))
            names[source_key(each.source)] = clip(each.source), shown
        self._keys = [
            self._keys_of(*pair)
            for pair in zip(view.profile.rows, explanation.origins, strict=True)
        ]
        self._amounts = {}
        for finding in explanation.findings:
            key = summary.finding_key(finding)
            names[key] = finding.sentence.rstrip("."), ""
            self._amounts[key] = f"can save up to {summary.saving(view, finding)}"
            for index in set(finding.rows):
                self._keys[index].append(key)

    def join(self, name: str, members: Sequence[str]) -> str:
        """A key for all that has one of these keys."""
        key, wanted = f"{members[0]} and more", set(members)
        self._names[key] = name, ""
        for keys in self._keys:
            if not wanted.isdisjoint(keys):
                keys.append(key)
        return key

    def around(self, blocks: Sequence[Block]) -> Linked:
        profile = self._view.profile
        times: Counter[tuple[str, ...]] = Counter()
        for row, keys in zip(profile.rows, self._keys, strict=True):
            times[tuple(keys)] += self._view.explanation.usual_ns[row.index]
        parts = [(time, keys) for keys, time in times.items()]
        return Linked(blocks, self._names, parts, profile.time_unit, self._amounts)

    def _keys_of(self, row: Row, origin: Origin) -> list[str]:
        kind = clip(ranking.type_label(row))
        self._names[type_key(row)] = f"Type {kind}", kind
        if row.is_framework:
            self._names[row_key(row)] = rollups.FRAMEWORK, rollups.FRAMEWORK
        else:
            label, at = clip(ranking.label(row, origin)), row.instruction_id
            # A search finds a row by what it shows, and by its kind, such as "matmul".
            facts = [label, row.kind, origin.kind, ranking.shapes_text(origin)]
            text = " ".join(dict.fromkeys(clip(fact) for fact in facts if fact))
            self._names[row_key(row)] = f"{label} at instruction {at}", f"{text} @{at}"
        keys = [
            row_key(row),
            type_key(row),
            partition_key(row.partition),
            place_key(ranking.place(row)),
        ]
        if self._view.explanation.layers:
            path = origin.layer.split(".") if origin.layer else []
            inner = [".".join(path[: depth + 1]) for depth in range(len(path))]
            keys += map(layer_key, [UNPLACED] if origin.layer is None else [ROOT, *inner])
            keys.append(own_layer_key(UNPLACED if origin.layer is None else origin.layer or ROOT))
            keys.append(source_key(origin.source or UNPLACED))
        return list(dict.fromkeys(keys))
