"""What a report holds, and the facts about it that every format words the same way."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from etprof._analysis.layers.results import Explanation
from etprof._analysis.llm_times import LlmTimes
from etprof._analysis.stats import Stats, summarize
from etprof._analysis.times.counted import Counted, count_runs
from etprof._analysis.times.groups import LONGER, RunGroup, longer_runs
from etprof._analysis.times.one_run import UsualRun
from etprof._analysis.times.profile import Profile, Row
from etprof._base.units import duration, percent, plural
from etprof._document.terminal import clip
from etprof._trace import Method

_SKEWED = 1.25


@dataclass(frozen=True, eq=False)
class View:
    """Some runs of one method, explained."""

    profile: Profile
    explanation: Explanation

    @cached_property
    def first_runs(self) -> Stats | None:
        runs = self.profile.runs
        return summarize(runs.duration_ns[runs.first & ~runs.failed])

    @cached_property
    def steady_runs(self) -> Stats | None:
        return summarize(self.profile.runs.duration_ns[self.profile.runs.steady])

    @cached_property
    def usual_run(self) -> UsualRun:
        return UsualRun(self.profile)

    @cached_property
    def all_runs(self) -> Counted | None:
        """The counts of all that were timed, if those are more than were kept."""
        counted = count_runs(self.profile.contexts)
        return counted if counted and counted.runs > len(self.profile.runs) else None

    @cached_property
    def usual_ns(self) -> int:
        """What all the rows of a list add up to."""
        return sum(self.explanation.usual_ns)

    def usual_of(self, rows: Iterable[Row]) -> int:
        return sum(self.explanation.usual_ns[row.index] for row in rows)

    @property
    def placed(self) -> str:
        explanation = self.explanation
        if explanation.placed_share is None:
            return ""
        text = f"{percent(explanation.placed_share)} of the time has a layer below the root"
        if not explanation.inferred_share:
            return text + "."
        return f"{text}; {percent(explanation.inferred_share)} by inference (~)."

    @property
    def skew(self) -> list[str]:
        """A note, if slow runs lift the mean far above the median."""
        steady = self.steady_runs
        usual = steady.p50 * len(self.profile.runs) if steady else 0
        if not (usual and self.profile.has_operators and self.profile.total_ns >= _SKEWED * usual):
            return []
        return [
            f"Slow runs make the mean {self.profile.total_ns / usual:.1f} times the median. "
            "Shares and p50 are of a usual run, and leave them out."
        ]

    def time(self, value: float, whole_microseconds: bool = False) -> str:
        return duration(value, self.profile.time_unit, whole_microseconds)

    def per_run(self, total: float, whole_microseconds: bool = False) -> str:
        return self.time(total / (len(self.profile.runs) or 1), whole_microseconds)


@dataclass(frozen=True, eq=False)
class Section(View):
    """All the runs of one method of one model in one trace."""

    groups: tuple[RunGroup, ...]
    #: A view of each of the first groups. Findings are of these, never of a mix of groups.
    views: tuple[View, ...]
    #: How many parts of the trace's path it takes to tell it from the report's other traces.
    path_parts: int
    #: If a run was asked for and is here: the first view, which is its group's, and its index.
    chosen_run: tuple[View, int] | None
    llm: LlmTimes | None = None
    #: The first section also tells what belongs to none of the trace's methods.
    is_first_of_trace: bool = False

    @property
    def title(self) -> str:
        method = self.profile.method
        return clip(f"{method.model} {method.method}".strip() if method else self.file_name)

    @property
    def file_name(self) -> str:
        name = PurePath(*PurePath(self.profile.source).parts[-self.path_parts :])
        # A path can hold bytes that are not text, and no output could encode those.
        return str(name).encode(errors="replace").decode()

    @property
    def circumstances(self) -> list[str]:
        """Where it ran, as far as the trace says."""
        method, capture = self.profile.method, self.profile.capture
        labels = capture.labels if capture else {}
        facts = [
            self.file_name if method else "",
            plural(method.threads, "thread") if method and method.threads else "",
            f"{labels.get('manufacturer', '')} {labels.get('device', '')}",
            f"{labels.get('app', '')} {labels.get('app_version', '')}",
        ]
        return [clip(fact.strip()) for fact in facts if fact.strip()]

    @property
    def notes(self) -> list[str]:
        """What a reader must know so as not to misread the numbers."""
        profile, capture = self.profile, self.profile.capture
        notes = self._loss_notes()
        if not (len(profile.runs) or profile.contexts or profile.generations or notes):
            notes.append("No runs were captured. Run the model while profiling is on.")
        elif self.command_for_operators:
            notes.append(
                "The monitor records whole runs only. To see their operators, repeat them with "
                "`etprof profile --like`."
            )
        elif (
            len(profile.runs) and not profile.has_operators and capture and capture.level == "runs"
        ):
            notes.append("Only whole runs were recorded. Use the operators level to see inside.")
        notes += self._grouping_notes() + self._selection_notes()
        if profile.time_unit == "cycles":
            notes.append("This is an Ethos-U trace, which counts CPU cycles instead of time.")
        if profile.skipped_debug_events:
            skipped = plural(profile.skipped_debug_events, "debug event")
            notes.append(f"Skipped {skipped} (logged values, not times) in the file.")
        return notes + list(self.explanation.notes)

    @property
    def command_for_operators(self) -> str:
        """For a trace of the monitor, which cannot record operators. Empty for any other."""
        method, capture = self.profile.method, self.profile.capture
        if not (method and capture and capture.level == "runs" and self.profile.contexts):
            return ""
        if "library_version" not in capture.labels or "executorch_version" in capture.labels:
            return ""
        return shlex.join(["etprof", "profile", method.model, "--like", self.profile.source])

    def _loss_notes(self) -> list[str]:
        """On the runs that died with the app, or that it could not upload."""
        capture = self.profile.capture
        if capture is None:
            return []
        with_sections = {context.method for context in capture.contexts}
        with_sections |= {reply.method for reply in capture.generations}
        reasons: dict[Method | None, list[str]] = {}
        for death in capture.deaths:
            method = capture.methods[death.method] if death.method >= 0 else None
            has_section = method is not None and death.method in with_sections
            if method == self.profile.method if has_section else self.is_first_of_trace:
                reasons.setdefault(method, []).append(death.exit_reason)
        notes = []
        for method, own in reasons.items():
            name = clip(f"{method.model} {method.method}".strip()) if method else "another model"
            why = clip(", ".join(dict.fromkeys(filter(None, own))))
            notes.append(
                f"{plural(len(own), 'run')} of {name} died with the app's process"
                + (f" ({why})." if why else ".")
            )
        if self.is_first_of_trace and (lost := sum(capture.lost_runs.values())):
            why = clip(", ".join(reason for reason, count in capture.lost_runs.items() if count))
            notes.append(f"The app lost {plural(lost, 'recorded run')} before uploading ({why}).")
        return notes

    def _grouping_notes(self) -> list[str]:
        if any(group.key == LONGER for group in self.groups):
            return [
                "The model takes inputs of several sizes and the trace records no shapes, so "
                "these groups are by time alone. Tag the runs or record their shapes to be sure."
            ]
        if len(self.groups) > 1:
            return []
        if not (longer := int(longer_runs(self.profile).sum())):
            return self.skew
        return [
            *self.skew,
            f"{plural(longer, 'run')} took far longer than the rest. The trace records no shapes, "
            "so it cannot say whether their inputs were larger.",
        ]

    def _selection_notes(self) -> list[str]:
        """On the runs that failed, or that the capture did not keep."""
        profile, capture, counted = self.profile, self.profile.capture, self.all_runs
        notes = []
        if failed := int(profile.runs.failed.sum()):
            notes.append(
                f"{plural(failed, 'run')} failed. The totals include them, and the medians do not."
            )
        if counted and counted.failed > profile.failed_runs:
            lost = plural(counted.failed - profile.failed_runs, "run")
            notes.append(f"{lost} failed without being kept.")
        if profile.unfinished_runs:
            unfinished = plural(profile.unfinished_runs, "run")
            notes.append(f"{unfinished} failed without an end time. No figure includes them.")
        if cancelled := sum(context.cancelled for context in profile.contexts):
            notes.append(f"The app cancelled {plural(cancelled, 'run')}. No figure includes them.")
        if capture is None:
            return notes
        if counted and counted.dropped:
            dropped = plural(counted.dropped, "run")
            notes.append(f"The capture dropped {dropped} of this method to stay within its size.")
        if unnamed := capture.dropped_runs - sum(
            c.dropped for c in capture.contexts if c.method >= 0
        ):
            notes.append(f"The capture dropped {plural(unnamed, 'run')} to stay within its size.")
        if capture.sample_rate < 1:
            notes.append(f"{capture.sample_rate * 100:.3g} in 100 runs were sampled.")
        if profile.only_slow_runs:
            text = f"Only runs slower than {duration(capture.slower_than_ns)} were kept"
            if timed := count_runs(profile.contexts):
                slow = profile.slow_runs
                share = f"{100 * slow / (timed.runs or 1):.3g}%"
                notes.append(f"{text}: {slow:,} of the {timed.runs:,} that were timed ({share}).")
            else:
                notes.append(
                    f"{text}: these are not typical, and the trace does not count the rest."
                )
        return notes


@dataclass(frozen=True)
class Report:
    sections: tuple[Section, ...]
    dropped_runs: int
    #: Whether a model or an ETRecord was given.
    explained: bool
    #: One message for each trace that could not be read.
    skipped: tuple[str, ...] = ()
