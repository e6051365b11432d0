"""Whether more processes died inside a run, by the method in `_analysis/verdicts/deaths.py`."""

from collections.abc import Callable

import numpy as np

from etprof._analysis.verdicts.deaths import SHARED_RISK
from etprof._analysis.verdicts.judge_slices import judge_slices
from etprof._analysis.verdicts.judgement import Judgement
from etprof._analysis.verdicts.significance import Rules
from etprof._analysis.verdicts.slices import Slice, Summaries, phone_kind
from etprof._commands.fleet.querying.database import Database, literal

_COLUMNS = "model_name, method, device, soc"

#: Every death is reported, but a process that survives is seen only if sampling timed one of its
#: runs. So a dead process counts if it timed a run, or else with the chance of one being timed.
_PROCESSES = f"""
    CREATE TEMP TABLE lives AS
    WITH watched AS (
        SELECT process FROM selected_uploads WHERE reports_deaths
        UNION SELECT process FROM selected_deaths
    ), sampled AS (
        SELECT process FROM selected_counts UNION SELECT process FROM selected_generations
        UNION SELECT process FROM selected_losses WHERE reason = 'app_ended' AND lost_runs > 0
    )
    SELECT hash({_COLUMNS}) AS key, app_version, process, max(died) AS died FROM (
        SELECT {_COLUMNS}, app_version, process, 0 AS died FROM selected_counts
        UNION ALL SELECT {_COLUMNS}, app_version, process, 0 FROM selected_generations
        UNION ALL SELECT {_COLUMNS}, app_version, process, 1 FROM deaths
        WHERE process IN (FROM sampled) OR process % 10000 < 10000 * sample_rate
    ) WHERE process IN (FROM watched) GROUP BY ALL
"""


def judge_deaths(
    database: Database,
    versions: tuple[str, str],
    method_name: Callable[[str | None, str | None], str],
    rules: Rules,
) -> Judgement | None:
    """None if either version's library does not report deaths."""
    database.execute(_PROCESSES)
    found = database.rows(
        " UNION ".join(
            f"SELECT hash({_COLUMNS}), {_COLUMNS} FROM selected_{table}"
            for table in ("counts", "generations", "deaths")
        )
        + " ORDER BY ALL"
    )
    slices: dict[Slice, int] = {}
    indexes = []
    for key, model, method, device, soc in found:
        name = Slice(method_name(model, method), "", "", phone_kind({"device": device, "soc": soc}))
        indexes.append((key, slices.setdefault(name, len(slices))))
    database.create_table("death_slices", {"key": "uint64", "slice": "int32"}, indexes)
    sides = []
    for version in versions:
        rows = database.table(
            "SELECT process, slice, max(died) FROM lives JOIN death_slices USING (key) "
            f"WHERE app_version = {literal(version)} GROUP BY ALL ORDER BY ALL"
        )
        process, index, died = (column.to_numpy() for column in rows.columns)
        sides.append(Summaries(process, index, np.ones(len(died), np.int64), died, {}))
    if not all(len(side.process) for side in sides):
        return None
    return judge_slices(list(slices), sides[0], sides[1], rules, risk=SHARED_RISK)
