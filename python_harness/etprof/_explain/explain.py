"""The entry point. Every report comes here, so the readers are imported only when needed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from etprof._analysis.profile import Profile
from etprof._explain.findings import find
from etprof._explain.results import Explanation, Origin

if TYPE_CHECKING:
    from etprof._model.program import Program
    from etprof._model.record import Record

_NO_GRAPH = "The ETRecord has no graph of this method. Before 1.2, ExecuTorch saved only forward's."


@dataclass(frozen=True)
class ModelFiles:
    """A parsed .pte and ETRecord, either optional, which can explain any number of traces."""

    program: Program | None = None
    record: Record | None = None


def explain(profile: Profile, files: ModelFiles | None = None) -> Explanation:
    """Raises EtprofError if the files are not those of the profiled method."""
    if files is None or not (files.program or files.record):
        kinds = tuple(Origin(row.kind) for row in profile.rows)
        return Explanation(kinds, find(profile, kinds, None))
    from etprof._explain import matching, rollups
    from etprof._explain.origins import find_origins

    model = matching.model_method(profile, files.program) if files.program else None
    export = matching.record_method(profile, files.record, model) if files.record else None
    origins = tuple(find_origins(profile, model, export))
    findings = find(profile, origins, model)
    if export is None:
        lacks_graph = files.record and profile.has_operators
        return Explanation(origins, findings, notes=(_NO_GRAPH,) if lacks_graph else ())

    rows = list(zip(profile.rows, origins, strict=True))
    total = profile.total_ns or 1
    notes = []
    if len(profile.runs) and not profile.has_operators:
        notes.append("The trace holds whole runs only. Profile operators to see layers.")
    elif model is None and any(row.role == "kernel" and o.layer is None for row, o in rows):
        notes.append("Add --model to see the layers inside XNNPACK partitions.")
    if not export.modules:
        notes.append("The ETRecord names no layers: its graph has lost nn_module_stack.")
    return Explanation(
        origins,
        findings,
        rollups.by_layer(rows, export),
        rollups.by_source(rows, export),
        placed_share=sum(row.self_ns for row, o in rows if o.layer) / total,
        inferred_share=sum(row.self_ns for row, o in rows if o.layer and o.inferred) / total,
        notes=tuple(notes),
    )
