"""The finest sets of runs that `fleet` tells apart. Each belongs to one group and one slice."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from etprof._analysis.verdicts.slices import Slice, phone_kind
from etprof._commands.fleet.querying.database import Database

#: A group's values in the columns that it is grouped by.
GroupKey = tuple[str | int | None, ...]

_COLUMNS = ("model_name", "model_id", "method", "tag", "sizes", "device", "soc")
_STATES = (
    "thermal_status NOT IN ('none', 'light')",
    "thermal_status IS NOT NULL",
    "battery_saver = 'on'",
    "battery_saver IS NOT NULL",
)
_FIRST_RUNS = """
    if(bool_or(first_bucket_runs IS NULL), NULL, coalesce(sum(list_sum(first_bucket_runs)), 0))
"""


@dataclass(frozen=True)
class Stratum:
    """Runs, or replies, that share a group, a method, a tag, a range of sizes and a phone."""

    key: int  #: what `key_sql` gives for its rows
    group: GroupKey
    of_replies: bool
    model_name: str | None
    model_id: str | None
    method: str | None
    tag: str | None
    sizes: str | None
    device: str | None
    soc: str | None
    runs: int  #: the failed ones included
    #: How many came first after a load. None if an earlier release's export does not say.
    first_runs: int | None
    #: Each pair counts the runs in that state, and the runs whose state is known.
    hot: tuple[int, int]
    saving_battery: tuple[int, int]

    @property
    def phone(self) -> str:
        return phone_kind({"device": self.device, "soc": self.soc})


def key_sql(grouping: Sequence[str], of_replies: bool = False) -> str:
    return f"hash({', '.join([*grouping, *_COLUMNS])}, {of_replies})"


def read_strata(database: Database, grouping: Sequence[str]) -> list[Stratum]:
    """`grouping` are names of columns, and never a user's text."""
    sources = [
        (False, "timed", "all_runs + all_failed_runs", _FIRST_RUNS),
        (True, "generations WHERE cancelled IS NOT TRUE", "1", "0"),
    ]
    strata = []
    for of_replies, view, runs, first_runs in sources:
        columns = ", ".join([*grouping, *_COLUMNS])
        sums = ", ".join(f"coalesce(sum({runs}) FILTER ({state}), 0)" for state in _STATES)
        query = f"""
            SELECT {key_sql(grouping, of_replies)}, {columns}, sum({runs}), {first_runs}, {sums}
            FROM {view} GROUP BY {columns} ORDER BY ALL
        """
        for key, *row, hot, with_heat, saving, with_saver in database.rows(query):
            group, rest = tuple(row[: len(grouping)]), row[len(grouping) :]
            fields = dict(zip((*_COLUMNS, "runs", "first_runs"), rest, strict=True))
            fields |= {"hot": (hot, with_heat), "saving_battery": (saving, with_saver)}
            strata.append(Stratum(key, group, of_replies, **fields))
    return strata


def keys_of_filtered_runs(database: Database, grouping: Sequence[str]) -> dict[GroupKey, list[int]]:
    """By group, for the runs of a trace that kept slow runs and did not count the others.

    They are in no `Stratum`, because they say nothing of the usual run.
    """
    query = f"""
        SELECT row({", ".join(grouping)}), list(DISTINCT {key_sql(grouping)}) FROM kept
        WHERE counted IS NOT TRUE AND slower_than_ns > 0 GROUP BY ALL
    """
    return dict(database.rows(query))


def slices_of(strata: Iterable[Stratum], method: str, by_phone: bool) -> dict[int, Slice]:
    """The slice of each of one method's strata, by its key.

    Tags and sizes count only if two groups have some. Otherwise no run would have a counterpart.
    """
    strata = list(strata)
    groups: dict[str, set[Hashable]] = defaultdict(set)
    for stratum in strata:
        for part in ("tag", "sizes"):
            if getattr(stratum, part):
                groups[part].add(stratum.group)
    return {
        stratum.key: Slice(
            method,
            (stratum.tag or "") if len(groups["tag"]) > 1 else "",
            (stratum.sizes or "") if len(groups["sizes"]) > 1 else "",
            stratum.phone if by_phone else "",
        )
        for stratum in strata
    }
