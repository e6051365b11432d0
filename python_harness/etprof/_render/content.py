"""What a report holds, and the facts about it that every format words the same way."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from etprof._analysis.profile import Profile, Stats
from etprof._analysis.stats import summarize
from etprof._explain.results import Explanation
from etprof._render.numbers import duration, percent, plural
from etprof._render.terminal import clip

_SKEWED = 1.25


@dataclass(frozen=True)
class Section:
    """One method of one model in one trace."""

    profile: Profile
    explanation: Explanation
    #: How many parts of the trace's path it takes to tell it from the report's other traces.
    path_parts: int = 1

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
    def context(self) -> list[str]:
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

    @cached_property
    def first_runs(self) -> Stats | None:
        runs = self.profile.runs
        return summarize(runs.duration_ns[runs.first & ~runs.failed])

    @cached_property
    def steady_runs(self) -> Stats | None:
        return summarize(self.profile.runs.duration_ns[self.profile.runs.steady])

    @property
    def has_operators(self) -> bool:
        return any(row.role != "run" for row in self.profile.rows)

    @property
    def placed(self) -> str | None:
        explanation = self.explanation
        if explanation.placed_share is None:
            return None
        text = f"{percent(explanation.placed_share)} of the time has a layer below the root"
        if not explanation.inferred_share:
            return text + "."
        return f"{text}; {percent(explanation.inferred_share)} by inference (~) inside delegates."

    @property
    def _mean_over_median(self) -> float:
        steady = self.steady_runs
        usual = steady.p50 * len(self.profile.runs) if steady else 0
        return self.profile.total_ns / usual if usual else 1

    @property
    def notes(self) -> list[str]:
        """What a reader must know so as not to misread the numbers."""
        profile, capture = self.profile, self.profile.capture
        notes = []
        if not len(profile.runs):
            notes.append("No runs were captured. Run the model while profiling is on.")
        elif not self.has_operators:
            notes.append("Only whole runs were recorded. Use the operators level to see inside.")
        elif (skew := self._mean_over_median) >= _SKEWED:
            notes.append(
                f"Slow runs make the mean {skew:.1f} times the median. Shares include them; "
                "p50 shows a usual run."
            )
        if failed := int(profile.runs.failed.sum()):
            notes.append(f"{plural(failed, 'run')} failed: in the totals, not in the latencies.")
        if profile.unfinished_runs:
            unfinished = plural(profile.unfinished_runs, "run")
            notes.append(f"{unfinished} failed without an end time: left out of everything.")
        if capture and capture.dropped_runs:
            dropped = plural(capture.dropped_runs, "run")
            notes.append(f"The capture dropped {dropped} to stay within its size.")
        if capture and capture.sample_rate < 1:
            notes.append(f"{capture.sample_rate * 100:.3g} in 100 runs were sampled.")
        if capture and capture.slower_than_ns:
            threshold = duration(capture.slower_than_ns)
            notes.append(f"Only runs slower than {threshold} were kept: these are not typical.")
        if profile.time_unit == "cycles":
            notes.append("This is an Ethos-U trace, which counts CPU cycles instead of time.")
        if profile.skipped_debug_events:
            skipped = plural(profile.skipped_debug_events, "debug event")
            notes.append(f"Skipped {skipped} (logged values, not times) in the file.")
        return notes + list(self.explanation.notes)

    def time(self, value: float, whole_microseconds: bool = False) -> str:
        return duration(value, self.profile.time_unit, whole_microseconds)

    def per_run(self, total: float, whole_microseconds: bool = False) -> str:
        return self.time(total / (len(self.profile.runs) or 1), whole_microseconds)


@dataclass(frozen=True)
class Report:
    sections: tuple[Section, ...]
    dropped_runs: int
    #: Whether a model or an ETRecord was given.
    explained: bool
    #: One message for each trace that could not be read.
    skipped: tuple[str, ...] = ()
