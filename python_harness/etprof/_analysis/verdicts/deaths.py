"""Whether more processes died inside a run.

A process dies only once, so as a share of its many runs even a frequent crash would look rare.
The rule is therefore given each process as one run, which failed if the process died.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from etprof._analysis.verdicts.judge_slices import judge_slices
from etprof._analysis.verdicts.judgement import Judgement
from etprof._analysis.verdicts.significance import RISK, Rules
from etprof._analysis.verdicts.slices import Slice, Summaries, phone_kind
from etprof._trace import Capture, Method
from etprof._trace.facts import Death

#: Deaths are a second verdict beside the one on times, so each of the two gets this much risk.
SHARED_RISK = RISK / 2

#: The user or the system ended the process for a reason that the run cannot have caused.
_HARMLESS_EXITS = (
    "user_requested", "user_stopped", "package_updated", "package_state_change",
    "permission_change", "dependency_died", "reboot",
)  # fmt: skip


class Launch(NamedTuple):
    """A process that ran the method, and whose library would have reported its death."""

    phone: str
    died: bool


def is_harmless(death: Death) -> bool:
    is_clean_exit = death.exit_reason == "exit_self" and death.exit_status == 0
    return is_clean_exit or death.exit_reason in _HARMLESS_EXITS


def launches_of(captures: Iterable[tuple[Capture, bool]], method: Method | None) -> list[Launch]:
    """Each capture comes with whether it timed `method`.

    The next launch reports a death in a file of its own, which has the dead process's id.
    """
    by_process: dict[str, list[Capture]] = defaultdict(list)
    timed = set()
    for capture, has_runs in captures:
        process = capture.process_id or capture.capture_id
        by_process[process].append(capture)
        if has_runs:
            timed.add(process)
    launches = []
    for process, own in by_process.items():
        reports = [capture for capture in own if _died_in(capture, method)]
        is_watched = any(capture.reports_deaths or capture.deaths for capture in own)
        if is_watched and (process in timed or any(_is_sampled(process, r) for r in reports)):
            launches.append(Launch(phone_kind(own[0].labels), died=bool(reports)))
    return launches


def judge_launches(
    sides: Sequence[Sequence[Launch]], slice_of: Callable[[str], Slice], rules: Rules
) -> Judgement | None:
    """None if no process died, or if a side's library does not report deaths."""
    if not (all(sides) and any(launch.died for side in sides for launch in side)):
        return None
    places: dict[Slice, int] = {}
    before, after = (
        Summaries(
            process=np.arange(len(side)),
            slice=np.array([places.setdefault(slice_of(each.phone), len(places)) for each in side]),
            runs=np.ones(len(side), np.int64),
            failed=np.array([each.died for each in side], np.int64),
            figures={},
        )
        for side in sides
    )
    return judge_slices(list(places), before, after, rules, risk=SHARED_RISK)


def may_have_risen(deaths: Judgement | None) -> bool:
    """Whether there is a gate, and the deaths leave it unable to tell."""
    if deaths is None or deaths.rules.fail_above is None:
        return False
    return deaths.unmatched_fail or bool(deaths.having("unclear"))


def _died_in(capture: Capture, method: Method | None) -> bool:
    died = (
        capture.methods[d.method] for d in capture.deaths if d.method >= 0 and not is_harmless(d)
    )
    return method is not None and any(
        (each.fingerprint, each.method) == (method.fingerprint, method.method) for each in died
    )


def _is_sampled(process: str, report: Capture) -> bool:
    """Every death is reported, but a process that survives is seen only if sampling timed one of
    its runs. So a dead process that timed none counts only with the chance of one being timed."""
    has_lost_runs = bool(report.lost_runs.get("app_ended"))
    return (
        has_lost_runs or zlib.crc32(process.encode(errors="replace")) < report.sample_rate * 2**32
    )
