"""Runs that phones recorded and could not upload."""

from collections.abc import Mapping

from etprof._commands.fleet.querying.database import Database


def lost_runs(database: Database, condition: str = "true") -> dict[str, int]:
    """By reason, the commonest first."""
    query = f"SELECT reason, sum(lost_runs) AS runs FROM selected_losses WHERE {condition}"
    return dict(database.rows(f"{query} GROUP BY ALL HAVING runs > 0 ORDER BY runs DESC, reason"))


def describe_losses(lost: Mapping[str, int]) -> str:
    """Such as "413 (spool_full 400, app_ended 13)"."""
    reasons = ", ".join(f"{reason} {runs:,}" for reason, runs in list(lost.items())[:8])
    return f"{sum(lost.values()):,} ({reasons})" if lost else "none"
