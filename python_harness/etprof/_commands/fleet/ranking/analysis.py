"""Latency by group, slowest first."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from etprof._analysis.verdicts.slices import Slice, Summaries
from etprof._base.errors import EtprofError
from etprof._commands.fleet.querying.database import open_database
from etprof._commands.fleet.querying.losses import describe_losses, lost_runs
from etprof._commands.fleet.querying.operators import Operators
from etprof._commands.fleet.querying.processes import summarise_processes
from etprof._commands.fleet.querying.sizes import add_size_ranges
from etprof._commands.fleet.querying.strata import (
    GroupKey,
    Stratum,
    keys_of_filtered_runs,
    read_strata,
    slices_of,
)
from etprof._commands.fleet.ranking.grouping import Grouping, Heading
from etprof._commands.fleet.ranking.groups import Totals, read_totals
from etprof._commands.fleet.ranking.order import Member
from etprof._commands.fleet.ranking.results import Fleet
from etprof._commands.fleet.ranking.sections import Ranking
from etprof._commands.fleet.selection import Selection
from etprof._commands.fleet.sources import local_export
from etprof._commands.fleet.storage import Address

#: These follow from the kind of phone, so groups that differ in one have no phone in common.
_OF_THE_PHONE = {"device", "manufacturer", "soc", "ram_gb", "abi"}


class _Slices(NamedTuple):
    """Of one section."""

    listed: list[Slice]
    by_key: dict[int, Slice]


def analyse_fleet(
    address: Address,
    by: Sequence[str],
    top: int,
    selection: Selection = Selection(),  # noqa: B008
    *,
    list_all: bool = False,
) -> Fleet:
    """`by` are some of `selection.COLUMNS`. Each section explains `top` groups: the slowest and
    the baseline. With `list_all` it has the others too, without their operators."""
    grouping = Grouping(by)
    with local_export(address) as export, open_database(export, selection) as database:
        add_size_ranges(database, grouping.family)
        totals = read_totals(database, grouping.columns)
        if not totals:
            raise EtprofError(f"{export.given}: its traces hold no runs. Give some that do.")
        strata = read_strata(database, grouping.columns)
        slices = _slices(strata, grouping)
        indexes: dict[int, int] = {}
        for listed, by_key in slices.values():
            index_of = {name: index for index, name in enumerate(listed)}
            indexes |= {key: index_of[name] for key, name in by_key.items()}
        summaries = summarise_processes(
            database, grouping.columns, strata, indexes, grouping.family
        )
        filtered = keys_of_filtered_runs(database, grouping.columns)
        rankings = [
            Ranking(heading, grouping, members, *slices.get(heading, _Slices([], {})), top)
            for heading, members in _members(totals, strata, filtered, summaries, grouping).items()
        ]
        rankings.sort(key=lambda ranking: -ranking.runs)
        keys = {key for ranking in rankings for key in ranking.keys_to_explain()}
        operators = Operators(database, grouping.columns, keys)
        sections = [ranking.section(operators, list_all) for ranking in rankings]
        lost, notes = lost_runs(database), database.notes
    if lost:
        notes.append(f"Runs that phones recorded and could not upload: {describe_losses(lost)}.")
    return Fleet(
        list(by),
        sum(each.runs for each in totals),
        sections,
        sum(each.all_runs + each.filtered_runs for each in totals),
        sum(each.all_failed_runs for each in totals),
        sum(each.died_runs for each in totals),
        lost,
        notes,
    )


def _slices(strata: Sequence[Stratum], grouping: Grouping) -> dict[Heading, _Slices]:
    by_heading: dict[Heading, dict[bool, list[Stratum]]] = defaultdict(lambda: defaultdict(list))
    for stratum in strata:
        by_heading[grouping.heading(stratum.group)][stratum.of_replies].append(stratum)
    by_phone = _OF_THE_PHONE.isdisjoint(grouping.by)
    found = {}
    for heading, kinds in by_heading.items():
        by_key: dict[int, Slice] = {}
        for of_replies, own in kinds.items():
            by_key |= slices_of(own, "replies" * of_replies, by_phone)
        if grouping.compares_inputs:
            by_key = {key: name._replace(tag="", sizes="") for key, name in by_key.items()}
        found[heading] = _Slices(list(dict.fromkeys(by_key.values())), by_key)
    return found


def _members(
    totals: Sequence[Totals],
    strata: Sequence[Stratum],
    filtered: Mapping[GroupKey, list[int]],
    summaries: Mapping[GroupKey, Summaries],
    grouping: Grouping,
) -> dict[Heading, list[Member]]:
    strata_of: dict[Hashable, list[Stratum]] = defaultdict(list)
    for stratum in strata:
        strata_of[stratum.group].append(stratum)
    by_heading: dict[Heading, list[Totals]] = defaultdict(list)
    for each in totals:
        by_heading[grouping.heading(each.key)].append(each)
    found = {}
    for heading, own in by_heading.items():
        by_tokens = not any(each.all_runs for each in own)
        labels = grouping.labels([each.key for each in own])
        found[heading] = [
            Member(
                label,
                each,
                strata_of[each.key],
                {*filtered.get(each.key, ()), *(s.key for s in strata_of[each.key])},
                _to_rank(summaries.get(each.key), by_tokens),
            )
            for label, each in zip(labels, own, strict=True)
        ]
    return found


def _to_rank(summaries: Summaries | None, by_tokens: bool) -> Summaries | None:
    """Groups are ranked by their runs, or if they have only replies by the time for a token."""
    if summaries is None:
        return None
    figures = dict(summaries.figures)
    if by_tokens and "decode_tokens_per_s" in figures:
        figures |= dict.fromkeys(("p50_ns", "mean_ns"), 1e9 / figures["decode_tokens_per_s"])
    is_timed = "p50_ns" in figures and np.isfinite(figures["p50_ns"]).any()
    return replace(summaries, figures=figures) if is_timed else None
