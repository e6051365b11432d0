"""Why a part got slower: its operators, the phones' state, and a command that shows more."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from etprof._analysis.times.contexts import parse_shapes
from etprof._analysis.verdicts.judgement import FAILURES, Judgement, SliceChange
from etprof._analysis.verdicts.slices import Slice
from etprof._commands.fleet.querying.database import Database
from etprof._commands.fleet.querying.gaps import Gaps
from etprof._commands.fleet.querying.operators import Operators
from etprof._commands.fleet.querying.strata import Stratum, key_sql
from etprof._commands.fleet.release.results import Explanation, PhoneState

GROUPING = ("app_version",)
_MOST_EXPLAINED = 5


def phone_state(strata: Sequence[Stratum]) -> PhoneState:
    def share(counts: Iterable[tuple[int, int]]) -> float | None:
        runs, known = map(sum, zip((0, 0), *counts, strict=True))
        return runs / known if known else None

    return PhoneState(share(s.hot for s in strata), share(s.saving_battery for s in strata))


def explain(
    database: Database,
    judgement: Judgement,
    sides: tuple[Sequence[Stratum], Sequence[Stratum]],
    slice_of: Mapping[int, Slice],
) -> list[Explanation]:
    """Of the worst parts, or of the whole if no part alone shows that it got slower."""
    timed = [part for part in judgement.worse if part.figure != FAILURES]
    timed = timed or [
        p for p in judgement.overall if p.verdict == "slower" and p.figure != FAILURES
    ]
    parts: dict[Slice, SliceChange] = {}
    for part in timed:
        parts.setdefault(part.slice, part)

    def within(part: SliceChange, side: Sequence[Stratum]) -> list[Stratum]:
        return [each for each in side if part.slice.includes(slice_of[each.key])]

    worst = list(parts.values())[:_MOST_EXPLAINED]
    members = [(part, within(part, sides[0]), within(part, sides[1])) for part in worst]
    if not members:
        return []
    keys = {stratum.key for _, old, new in members for stratum in (*old, *new)}
    operators = Operators(database, GROUPING, keys)
    files = _typical_files(database, {stratum.key for _, _, new in members for stratum in new})
    explanations = []
    for part, old, new in members:
        gaps = Gaps(operators, slice_of, new, old)
        # The slow runs explain a longer tail, and are all that a capture with a threshold keeps.
        gap = (part.figure == "p50_ns" and gaps.in_usual_runs()) or gaps.in_slow_runs()
        busiest = max(new, key=lambda stratum: stratum.runs)
        file, shapes = files.get(busiest.key, (None, None))
        # A model whose inputs are fixed refuses --shape.
        shapes = shapes if _has_several_shapes(busiest, sides[1]) else None
        command = _command(database.export.uploads, busiest, file, shapes)
        gap = gap if gap and gap.same_inputs else None
        explanations.append(Explanation(part, gap, command, phone_state(old), phone_state(new)))
    return explanations


def _has_several_shapes(stratum: Stratum, release: Sequence[Stratum]) -> bool:
    method = stratum.model_id, stratum.method
    ranges = {s.sizes for s in release if (s.model_id, s.method) == method and not s.of_replies}
    return len(ranges - {None}) > 1 or ".." in (stratum.sizes or "")


def _typical_files(database: Database, keys: set[int]) -> dict[int, tuple[str | None, str | None]]:
    """For each stratum, the upload with most runs of one shape, and that shape."""
    database.create_table("explained", {"key": "uint64"}, zip(keys))
    rows = database.rows(
        f"""
        SELECT key, min(file), any_value(best.shapes) FROM (
            SELECT {key_sql(GROUPING)} AS key,
                max({{runs: all_runs, trace: trace, shapes: exact_shapes}}) AS best
            FROM timed WHERE {key_sql(GROUPING)} IN (FROM explained) GROUP BY ALL
        ) JOIN stored_traces ON hash(trace_id) = best.trace GROUP BY ALL
        """
    )
    return {key: (file, shapes) for key, file, shapes in rows}


def _command(
    uploads: Path | None, stratum: Stratum, file: str | None, shapes: str | None
) -> str | None:
    # Names come from uploads, so none may be taken for an option.
    model = "./" * (stratum.model_name or "").startswith("-") + (stratum.model_name or "MODEL")
    if stratum.of_replies:
        return shlex.join(["etprof", "llm", model])
    if file is None:
        return None
    words = ["etprof", "profile", model, "--like", str((uploads or Path("UPLOADS")) / file)]
    if stratum.method not in (None, "forward"):
        words.append(f"--method={stratum.method}")
    tensors = [shape for shape in parse_shapes(shapes or "") or () if shape is not None]
    if tensors and all(tensors):
        words += ["--shape", ",".join("x".join(map(str, shape)) for shape in tensors)]
    return shlex.join(words)
