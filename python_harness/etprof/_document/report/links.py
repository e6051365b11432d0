"""What each event belongs to, so that all the things on a page can select each other."""

from collections import Counter
from collections.abc import Sequence

from etprof._analysis.layers.results import ROOT, UNPLACED, Origin
from etprof._analysis.times import rollups
from etprof._analysis.times.profile import Row
from etprof._document.blocks import Block, Linked
from etprof._document.report import ranking
from etprof._document.report.content import View
from etprof._document.terminal import clip

OUTSIDE = "(outside delegates)"


def row_key(row: Row | None) -> str:
    return "row:framework" if row is None or row.is_framework else f"row:{row.index}"


def type_key(row: Row) -> str:
    name, delegated = rollups.operator_key(row)
    return f"{'kernel' if delegated else 'type'}:{clip(name)}"


def partition_key(instruction: int | None) -> str:
    return f"partition:{'none' if instruction is None else instruction}"


def layer_key(name: str) -> str:
    return f"layer:{clip(name)}"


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
            text = f"{clip(layer.name)} {clip(layer.module)}"
            # Everything lies in the outermost module, so its class would match everything.
            names[layer_key(layer.name)] = (
                f"Layer {clip(layer.name)}",
                text if layer.depth else layer.name,
            )
        for each in explanation.sources:
            names[source_key(each.source)] = (
                clip(each.source),
                f"{clip(each.source)} {clip(each.code)}",
            )
        self._keys = [
            self._keys_of(*pair)
            for pair in zip(view.profile.rows, explanation.origins, strict=True)
        ]
        for finding in explanation.findings:
            names[f"finding:{finding.rule}"] = f"Finding {finding.rule}", ""
            for index in set(finding.rows):
                self._keys[index].append(f"finding:{finding.rule}")

    def join(self, name: str, members: Sequence[str]) -> str:
        """A key for all that has one of these keys."""
        key, wanted = f"more:{members[0]}", set(members)
        self._names[key] = name, ""
        for keys in self._keys:
            if not wanted.isdisjoint(keys):
                keys.append(key)
        return key

    def around(self, blocks: Sequence[Block]) -> Linked:
        profile = self._view.profile
        times: Counter[tuple[str, ...]] = Counter()
        for row, keys in zip(profile.rows, self._keys, strict=True):
            times[tuple(keys)] += row.self_ns
        parts = [(time, keys) for keys, time in times.items()]
        return Linked(blocks, self._names, parts, len(profile.runs), profile.time_unit)

    def _keys_of(self, row: Row, origin: Origin) -> list[str]:
        kind = clip(ranking.type_label(row))
        self._names[type_key(row)] = f"Type {kind}", kind
        if row.is_framework:
            self._names[row_key(row)] = rollups.FRAMEWORK, rollups.FRAMEWORK
        else:
            label, at = clip(ranking.label(row, origin)), row.instruction_id
            facts = [label, row.name, origin.operator, origin.backend, ranking.shapes_text(origin)]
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
            keys.append(source_key(origin.source or UNPLACED))
        return list(dict.fromkeys(keys))
