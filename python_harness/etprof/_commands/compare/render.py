"""A comparison as a table, Markdown, a page or JSON."""

import json
from dataclasses import asdict
from typing import Any

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.verdicts.results import Comparison
from etprof._commands.compare.document import compose
from etprof._document import comparison as wording
from etprof._document import formats
from etprof._measure.comparing.compare import Place

JSON_VERSION = 1


def render(comparison: Comparison, place: Place | None, form: str, top: int) -> bytes:
    """`top` limits the rows of the table and of Markdown; 0 shows all."""
    if form == "json":
        return f"{json.dumps(_json(comparison, place), indent=2)}\n".encode()
    return formats.render(compose(comparison, place, 0 if form == "html" else top), form)


def _json(comparison: Comparison, place: Place | None) -> dict[str, Any]:
    rules = comparison.rules
    gate = {
        "fail_above": rules.fail_above,
        "per_layer": rules.per_layer,
        "fails": comparison.fails,
        "cannot_tell": comparison.cannot_tell,
        "fail_unclear": rules.fail_unclear,
        "min_sqnr_db": rules.thresholds.min_sqnr,
    }
    return {
        "version": JSON_VERSION,
        "verdict": comparison.verdict,
        "change": asdict(comparison.change),
        "per": comparison.per,
        "evidence": comparison.evidence,
        "confidence": comparison.confidence,
        "floor_percent": rules.floor if comparison.evidence == "floor" else None,
        "row_floor_percent": rules.row_floor if comparison.row_evidence == "floor" else None,
        "ending": comparison.ending,
        "gate": gate if rules.fail_above is not None or rules.thresholds else None,
        "device": place and {"name": place.name, **asdict(place.info)},
        "conditions": place and asdict(place.conditions),
        "before": asdict(comparison.before),
        "after": asdict(comparison.after),
        "inputs_differ": comparison.inputs_differ,
        "accuracy": comparison.accuracy and _accuracy(comparison.accuracy),
        "replies": comparison.replies and asdict(comparison.replies),
        "notes": [*wording.evidence(comparison), *comparison.warnings, *comparison.notes],
        "groups": [asdict(group) for group in comparison.groups],
        "figures": [asdict(figure) for figure in comparison.figures],
        "matched_by": comparison.matched_by,
        "rows": [
            {**asdict(row), "label": row.label, "added_ns": row.added_ns} for row in comparison.rows
        ],
    }


def _accuracy(accuracy: Accuracy) -> dict[str, Any]:
    return {
        "sqnr_db": accuracy.sqnr_db,
        "samples": accuracy.samples,
        "worst_sample": accuracy.worst.sample,
        "outputs": [asdict(output) for output in accuracy.by_output()],
    }
