"""A profile's layers and findings. The readers are imported late, so that a report starts fast."""

from __future__ import annotations

from typing import TYPE_CHECKING

from etprof._analysis.findings import find
from etprof._analysis.findings.timings import StepTimings
from etprof._analysis.layers.results import Explanation, Origin
from etprof._analysis.times.profile import Profile
from etprof._analysis.times.rollups import usual_parts
from etprof._model.files import ModelFiles

if TYPE_CHECKING:
    from etprof._model.llm import Llm

_NO_GRAPH = "The ETRecord has no graph of this method. Before 1.2, ExecuTorch saved only forward's."


def explain(
    profile: Profile, files: ModelFiles | None = None, whole: Profile | None = None
) -> Explanation:
    """`whole` has all the method's runs, if `profile` has only a group of them.

    Raises EtprofError if the files are not those of the profiled method.
    """
    usual = usual_parts(profile)
    if files is None or not (files.program or files.record):
        kinds = tuple(Origin(row.kind) for row in profile.rows)
        return Explanation(kinds, usual, find(StepTimings(profile, kinds, usual, whole or profile)))
    from etprof._analysis.layers import matching, rollups
    from etprof._analysis.layers.origins import find_origins

    model = matching.model_method(profile, files.program) if files.program else None
    export = matching.record_method(profile, files.record, model) if files.record else None
    origins = tuple(find_origins(profile, model, export))
    llm = language_model(profile, files)
    findings = find(
        StepTimings(profile, origins, usual, whole or profile, files.program, model, llm)
    )
    planned_bytes = model.planned_bytes if model else None
    if export is None:
        lacks_graph = (_NO_GRAPH,) if files.record and profile.has_operators else ()
        return Explanation(origins, usual, findings, notes=lacks_graph, planned_bytes=planned_bytes)

    rows = list(zip(profile.rows, origins, strict=True))
    notes = []
    if len(profile.runs) and not profile.has_operators:
        notes.append("The trace holds whole runs only. Profile operators to see layers.")
    elif model is None and any(row.role == "kernel" and o.layer is None for row, o in rows):
        notes.append("Add --model to see the layers inside XNNPACK partitions.")
    if not export.modules:
        notes.append("The ETRecord names no layers: its graph has lost nn_module_stack.")
    times, total = [(row.self_ns, origin) for row, origin in rows], profile.total_ns or 1
    code = {node.source: node.code for nodes in export.nodes.values() for node in nodes}
    return Explanation(
        origins,
        usual,
        findings,
        rollups.by_layer(times, export.modules, usual),
        rollups.by_source(times, code, usual),
        placed_share=sum(time for time, origin in times if origin.layer) / total,
        inferred_share=sum(time for time, o in times if o.layer and o.inferred) / total,
        notes=tuple(notes),
        planned_bytes=planned_bytes,
    )


def language_model(profile: Profile, files: ModelFiles) -> Llm | None:
    """The model, if the profile is of a method that takes its prompts or its steps."""
    if files.program is None:
        return None
    from etprof._model.llm import find_llm

    llm, name = find_llm(files.program), profile.method.method if profile.method else "forward"
    return llm if llm and name in (llm.prefill, llm.decode) else None
