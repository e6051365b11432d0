"""A comparison as a table, Markdown, a page or JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from etprof._analysis.verdicts.results import Comparison
from etprof._analysis.verdicts.slices import Slice
from etprof._commands.compare.document import compose
from etprof._document import accuracy, formats, llm_quality
from etprof._document import comparison as wording
from etprof._document.judgement import as_json
from etprof._measure.comparing.compare import Place

JSON_VERSION = 1


def render(comparison: Comparison, place: Place | None, form: str, top: int) -> bytes:
    """`top` limits the rows that are shown; 0 shows all. A page can open the rest."""
    if form == "json":
        return formats.json_bytes(_json(comparison, place))
    return formats.render(compose(comparison, place, top), form)


def _json(comparison: Comparison, place: Place | None) -> dict[str, Any]:
    rules, overall = comparison.rules, comparison.overall
    gate = {
        "fail_above": rules.fail_above,
        "per_layer": rules.per_layer,
        "fails": comparison.fails,
        "cannot_tell": comparison.cannot_tell,
        "fail_unclear": rules.fail_unclear,
        "outputs_differ": rules.outputs_differ,
        "bounds": rules.thresholds.to_json(),
        "max_perplexity_rise": rules.max_perplexity_rise,
        "min_sqnr_db": rules.thresholds.min_sqnr,
    }
    return {
        "version": JSON_VERSION,
        "verdict": comparison.verdict,
        "change": overall and asdict(overall.change),
        "per": comparison.per,
        "evidence": comparison.evidence,
        "confidence": overall and overall.confidence,
        "floor_percent": rules.floor if comparison.evidence == "floor" else None,
        "row_floor_percent": rules.row_floor if comparison.row_evidence == "floor" else None,
        "ending": comparison.ending,
        "gate": gate if rules.fail_above is not None or rules.bounds_outputs else None,
        "device": place and {"name": place.name, **asdict(place.info)},
        "conditions": place and asdict(place.conditions),
        "before": asdict(comparison.before),
        "after": asdict(comparison.after),
        "inputs_differ": comparison.inputs_differ,
        "accuracy": comparison.accuracy and accuracy.as_json(comparison.accuracy),
        "replies": comparison.replies and asdict(comparison.replies),
        "text": comparison.text and llm_quality.as_json(comparison.text),
        "notes": [*wording.evidence(comparison), *wording.warnings(comparison), *comparison.notes],
        **as_json(comparison.judgement),
        "deaths": comparison.deaths and as_json(comparison.deaths),
        "groups": list(_groups(comparison)) if wording.has_slices(comparison) else [],
        "figures": [asdict(figure) for figure in comparison.figures],
        "matched_by": comparison.matched_by,
        "rows": [
            {**asdict(row), "label": row.label, "added_ns": row.added_ns} for row in comparison.rows
        ],
    }


def _groups(comparison: Comparison) -> Iterator[dict[str, object]]:
    """The slices of the usual run, under the keys that this format has always had."""

    def group(name: Slice, **fields: object) -> dict[str, object]:
        names = {"tag": name.tag or None, "shapes": name.sizes or None, "phone": name.phone or None}
        return {**names, **dict.fromkeys(("before", "after", "change", "verdict")), **fields}

    for part in comparison.judgement.slices:
        if part.figure == "p50_ns":
            old, new = (
                {"runs": s.runs - s.failed, "p50_ns": s.value} for s in (part.before, part.after)
            )
            change = asdict(part.change)
            yield group(part.slice, before=old, after=new, change=change, verdict=part.verdict)
    for each in comparison.judgement.unmatched:
        yield group(
            each.slice, **{each.side: {"runs": each.runs - each.failed, "p50_ns": each.p50_ns}}
        )
