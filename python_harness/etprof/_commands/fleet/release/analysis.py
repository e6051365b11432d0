"""Sets two versions of an app against each other, by the one rule for verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from etprof._analysis.verdicts.deaths import SHARED_RISK
from etprof._analysis.verdicts.judge_slices import judge_slices
from etprof._analysis.verdicts.significance import RISK, Rules
from etprof._analysis.verdicts.slices import Slice, Summaries
from etprof._commands.fleet.querying.database import Database, literal, open_database
from etprof._commands.fleet.querying.losses import lost_runs
from etprof._commands.fleet.querying.processes import (
    RUNS_FOR_P90,
    runs_first_only,
    summarise_processes,
)
from etprof._commands.fleet.querying.sizes import add_size_ranges
from etprof._commands.fleet.querying.strata import Stratum, read_strata, slices_of
from etprof._commands.fleet.release.deaths import judge_deaths
from etprof._commands.fleet.release.explanations import GROUPING, explain, phone_state
from etprof._commands.fleet.release.results import Release, Side
from etprof._commands.fleet.release.versions import choose_versions, pair_models
from etprof._commands.fleet.selection import Selection
from etprof._commands.fleet.sources import local_export
from etprof._commands.fleet.storage import Address
from etprof._trace import histogram

#: The 90th percentile is judged if at least this share of each side's rows have one.
_WITH_A_P90 = 0.25
_NO_ROWS = np.empty(0, np.int64)
_NOTHING = Summaries(_NO_ROWS, _NO_ROWS, _NO_ROWS, _NO_ROWS, {})


def judge_release(
    address: Address,
    before: str | None,
    after: str,
    rules: Rules,
    selection: Selection = Selection(),  # noqa: B008
    same_models: Mapping[str, str] | None = None,
) -> Release:
    with local_export(address) as export, open_database(export, selection) as database:
        versions = choose_versions(database, before, after)
        renamed = pair_models(database, *versions, same_models or {})
        methods = _method_names(database, renamed)
        # Where there is only one, naming it in every slice would add nothing.
        is_alone = len(set(methods.values())) == 1

        def method_name(model: str | None, method: str | None) -> str:
            return "" if is_alone else methods.get((model, method), "")

        add_size_ranges(database, method_name)
        strata = read_strata(database, GROUPING)
        by_method: dict[str, list[Stratum]] = defaultdict(list)
        for each in strata:
            name = method_name(each.model_name, each.method) + " replies" * each.of_replies
            by_method[name.strip()].append(each)
        slice_of: dict[int, Slice] = {}
        for name, members in by_method.items():
            slice_of |= slices_of(members, name, by_phone=True)
        slices = {name: index for index, name in enumerate(sorted(set(slice_of.values())))}
        indexes = {key: slices[name] for key, name in slice_of.items()}
        found = summarise_processes(database, GROUPING, strata, indexes, method_name)
        old, new = _with_judged_figures([found.pop((each,), _NOTHING) for each in versions])
        own = [[each for each in strata if each.group == (version,)] for version in versions]
        sides = list(map(partial(_side, database), versions, (old, new), own))

        has_deaths = any(side.died_runs for side in sides)
        deaths = judge_deaths(database, versions, method_name, rules) if has_deaths else None
        risk = SHARED_RISK if deaths else RISK
        judgement = judge_slices(
            list(slices), old, new, rules, resolution=histogram.ERROR, risk=risk
        )
        explanations = explain(database, judgement, (own[0], own[1]), slice_of)
        notes = [*database.notes, *_notes(database, by_method, renamed)]
    if has_deaths and deaths is None:
        notes.append("One version's etprof library does not report deaths, so they are not judged.")
    if "p50_ns" in new.figures and "p90_ns" not in new.figures:
        notes.append(
            f"The 90th percentile is not judged: few processes had {RUNS_FOR_P90} runs in a slice."
        )
    return Release(
        sides[0],
        sides[1],
        judgement,
        deaths,
        explanations,
        sorted(set(methods.values())),
        renamed,
        notes,
    )


def _method_names(
    database: Database, renamed: Mapping[str, str]
) -> dict[tuple[str | None, str | None], str]:
    """By a model's and a method's own names, one that is the same in both versions."""
    tables = ("counts", "generations", "deaths", "runs WHERE counted IS NOT TRUE")
    query = " UNION ".join(f"SELECT model_name, method FROM selected_{each}" for each in tables)
    names = {}
    for model, method in database.rows(query):
        words = renamed.get(model, model), None if method == "forward" else method
        names[model, method] = " ".join(filter(None, words))
    return names


def _with_judged_figures(sides: Sequence[Summaries]) -> list[Summaries]:
    def has_p90s(side: Summaries) -> bool:
        p50s, p90s = (
            np.isfinite(side.figures.get(name, [])).sum() for name in ("p50_ns", "p90_ns")
        )
        return bool(p90s >= _WITH_A_P90 * p50s)

    left_out = {"mean_ns"} if all(map(has_p90s, sides)) else {"mean_ns", "p90_ns"}
    return [
        replace(side, figures={n: each for n, each in side.figures.items() if n not in left_out})
        for side in sides
    ]


def _side(database: Database, version: str, summaries: Summaries, strata: list[Stratum]) -> Side:
    own = f"app_version = {literal(version)}"
    reasons = database.rows(
        f"SELECT coalesce(exit_reason, 'unknown'), count(*) AS runs FROM selected_deaths "
        f"WHERE {own} AND NOT harmless GROUP BY ALL ORDER BY runs DESC, 1"
    )
    [(cancelled,)] = database.rows(
        f"SELECT (SELECT count(*) FROM selected_generations WHERE {own} AND cancelled) + "
        f"(SELECT coalesce(sum(cancelled_runs), 0) FROM selected_counts WHERE {own})"
    )
    return Side(
        version,
        processes=len(np.unique(summaries.process)),
        runs=sum(stratum.runs for stratum in strata),
        failed_runs=int(summaries.failed.sum()),
        died_runs=sum(runs for _, runs in reasons),
        exit_reasons=dict(reasons),
        cancelled=cancelled,
        lost_runs=lost_runs(database, own),
        state=phone_state(strata),
    )


def _notes(
    database: Database, by_method: Mapping[str, list[Stratum]], renamed: Mapping[str, str]
) -> Iterator[str]:
    for old, new in renamed.items():
        yield f"{new} is set against {old}, as its successor. --same-model sets such pairs."
    for name, strata in by_method.items():
        if runs_first_only(strata):
            yield f"{name or 'The model'} mostly ran once after a load, so first runs are judged."
    [(filtered, uncounted)] = database.rows(
        """
        SELECT count(DISTINCT trace) FILTER (counted IS NOT TRUE AND slower_than_ns > 0),
            sum(uncounted_runs)
        FROM selected_traces WHERE runs > 0 OR uncounted_runs > 0
        """
    )
    if filtered:
        yield (
            "Traces that kept only slow runs and did not count the others get no verdict, and are "
            f"left out: {filtered:,}. Upgrade the app's etprof library."
        )
    if uncounted:
        yield f"Runs that their captures had no room even to count: {uncounted:,}."
