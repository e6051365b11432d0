"""`profile --like TRACE`: running a model as it ran in the field, and comparing the times."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from etprof._analysis.stats import Stats, summarize
from etprof._analysis.times.analyse import analyse
from etprof._analysis.times.counted import count_runs
from etprof._analysis.times.profile import Profile
from etprof._base.errors import EtprofError
from etprof._base.units import duration, plural
from etprof._devices.setup import OfficialClass, Setup
from etprof._measure.shapes import fits, read_shapes, shape_text
from etprof._measure.timing import Timing
from etprof._measure.workload import Workload, choose_method
from etprof._model.program import CompiledMethod, Program
from etprof._trace import Context, Shapes, read

_MOST_NAMED = 5


@dataclass(frozen=True)
class FieldTimes:
    """A trace's runs at the shapes that were measured here. Its fields are keys of the JSON."""

    trace: str
    device: str | None
    #: 0 if the trace does not say, as a monitor's does not.
    threads: int
    #: Whether the trace is of the very file that ran here, or None if it does not say.
    same_model: bool | None
    runs: int
    #: None if the trace has no times that can be compared with those measured here.
    p50_ns: int | None
    p90_ns: int | None

    def sentences(self, lab: Timing | None = None, lab_device: str = "") -> list[str]:
        """`lab` is what was measured here. Without it, they describe only the trace."""
        source = Path(self.trace).name + (f", on {self.device}" if self.device else "")
        found = [f"In the field ({source}): {self._times(lab)}"]
        if self.same_model is False:
            found.append("Note: The trace is of another model file than the one that ran here.")
        if lab and self.device and self.device != lab_device:
            found.append(
                "Note: The trace is from another device, so its layers may rank otherwise."
            )
        if lab and self.threads not in (0, lab.threads):
            ran = plural(self.threads, "thread")
            found.append(f"Note: The app ran on {ran}, and this on {lab.threads}.")
        if lab and not self.threads:
            found.append(
                f"Note: The trace has no thread count. If the app does not use {lab.threads}, "
                "give --threads."
            )
        return found

    def _times(self, lab: Timing | None) -> str:
        if self.p50_ns is None or self.p90_ns is None:
            return "no time to compare, since the trace counts no usual run of known shapes"
        text = f"median {duration(self.p50_ns)}, p90 {duration(self.p90_ns)}"
        text += f" over {plural(self.runs, 'run')}"
        if self.threads:
            text += f" on {plural(self.threads, 'thread')}"
        if lab:
            text += f", which is {self.p50_ns / max(lab.p50_ns, 1):,.2f} times the median here"
        return text


class FieldRuns:
    """The runs in a trace of one method of a model."""

    def __init__(self, trace: Path, program: Program, method: str | None) -> None:
        self._trace = trace
        self._program = program
        self._profile = _choose_profile(trace, program, method)
        known = self._profile.method
        #: None if the trace does not name it.
        self.method = (known.method if known else None) or method
        self.threads = known.threads if known else 0

    def usual_threads(self, setup: Setup) -> tuple[int, Setup]:
        """The app's thread count, and the setup to run it with.

        A monitor's trace has no count. It comes from an app that uses the official library, so
        the count is then left to that library's rule.
        """
        if self.threads:
            return self.threads, setup
        return 0, replace(setup, threads_like=OfficialClass.module)

    def usual_shapes(self) -> list[str]:
        """The shapes that took the most time, as the values of --shape. A static model has none."""
        method = choose_method(self._program, self.method)
        dynamic = [
            i for i, value in enumerate(method.inputs) if value.tensor and value.tensor.dynamic
        ]
        if not dynamic:
            return []
        if not (times := self._time_by_shapes()):
            raise EtprofError(
                f"--like {self._trace}: it does not say which shapes ran. Add --shape or --inputs."
            )
        [(shapes, _)] = times.most_common(1)
        if len(shapes) < len(method.inputs):
            return [self._for_all_inputs(shapes, method)]
        if not _fit(shapes, method):
            raise EtprofError(
                f"--like {self._trace}: it ran on {_text(shapes)}, which {self._program.path} "
                "does not take. Give the model that the app ran."
            )
        return [shape_text(shapes[index] or () for index in dynamic)]

    def _for_all_inputs(self, shapes: Shapes, method: CompiledMethod) -> str:
        """An app may give a monitor's probe only some shapes. They mean what --shape means."""
        try:
            read_shapes(_text(shapes), method)
        except EtprofError:
            raise EtprofError(
                f"--like {self._trace}: the app recorded {plural(len(shapes), 'shape')}, "
                f"{_text(shapes)}, and {self._program.path} has {len(method.inputs)} inputs that "
                "do not all take it. Add --shape with a shape for each, or --inputs."
            ) from None
        return _text(shapes)

    def times_at(self, workload: Workload) -> FieldTimes:
        """Raises if the trace has runs of known shapes, and none of the workload's."""
        profile, times = self._profile, self._time_by_shapes()
        if times and not any(_describes(shapes, workload) for shapes in times):
            ran = "; ".join(_text(shapes) for shapes, _ in times.most_common(_MOST_NAMED))
            raise EtprofError(
                f"--like {self._trace}: none of its runs has the shapes {_text(workload.shapes)}. "
                f"Most of its time went to {ran}. Choose among those, or leave --like out."
            )
        stats = self._stats_at(workload)
        fingerprint = profile.method.fingerprint if profile.method else ""
        return FieldTimes(
            str(self._trace),
            profile.capture.labels.get("device") if profile.capture else None,
            self.threads,
            fingerprint == self._program.fingerprint if fingerprint else None,
            stats.count if stats else 0,
            round(stats.p50) if stats else None,
            round(stats.p90) if stats else None,
        )

    def _stats_at(self, workload: Workload) -> Stats | None:
        profile = self._profile
        is_static = not any(v.tensor and v.tensor.dynamic for v in workload.method.inputs)
        if profile.contexts:
            # The counts include the runs that the trace did not keep, such as all the fast ones.
            alike = [c for c in profile.contexts if is_static or _describes(_shapes(c), workload)]
            counted = count_runs(alike)
            return counted.steady if counted else None
        if is_static and profile.time_unit == "ns" and not profile.only_slow_runs:
            return summarize(profile.runs.duration_ns[profile.runs.steady])
        return None

    def _time_by_shapes(self) -> Counter[Shapes]:
        times: Counter[Shapes] = Counter()
        for context in self._profile.contexts:
            shapes = _shapes(context)
            if shapes is not None and (context.buckets or context.first_runs):
                times[shapes] += context.total_ns + context.first_total_ns
        return times


def _choose_profile(trace: Path, program: Program, method: str | None) -> Profile:
    """The profile with the most time, among those of this model's methods."""
    profiles = analyse(read(trace))
    ran = [profile for profile in profiles if len(profile.runs) or profile.contexts]
    if not ran:
        replies = any(profile.generations for profile in profiles)
        raise EtprofError(
            f"--like {trace}: it has no run of a model. "
            + ("For a language model's replies, use `etprof llm`." if replies else "Give another.")
        )
    own = _of_this_model(trace, program, ran)
    wanted = [method] if method else program.methods
    usable = [p for p in own if not (p.method and p.method.method) or p.method.method in wanted]
    if not usable:
        names = ", ".join(sorted({p.method.method for p in own if p.method}))
        raise EtprofError(
            f"--like {trace}: its runs are of {names}, not of {' or '.join(wanted)}. "
            "Give the model and the method that the app ran."
        )
    return max(usable, key=lambda p: sum(c.total_ns for c in p.contexts) or p.total_ns)


def _of_this_model(trace: Path, program: Program, profiles: Sequence[Profile]) -> Sequence[Profile]:
    """The profiles with its fingerprint, else with its name, else of the trace's only model."""
    named = [(profile, profile.method) for profile in profiles if profile.method]
    models = sorted({method.model for _, method in named})
    found = (
        [profile for profile, method in named if method.fingerprint == program.fingerprint]
        or [profile for profile, method in named if method.model == program.path.name]
        or (profiles if len(models) <= 1 else [])
    )
    if not found:
        raise EtprofError(
            f"--like {trace}: it has runs of {', '.join(models[:_MOST_NAMED])}, and "
            f"{program.path} is none of them. Give one of those, or give this file its name."
        )
    return found


def _shapes(context: Context) -> Shapes | None:
    """An overflow context pools runs of any shapes."""
    return None if context.overflow else context.shapes


def _describes(shapes: Shapes | None, workload: Workload) -> bool:
    """Whether these are the workload's shapes, or some of them in order."""
    if not shapes:
        return shapes == workload.shapes
    remaining = iter(workload.shapes)
    return all(shape in remaining for shape in shapes)


def _fit(shapes: Shapes, method: CompiledMethod) -> bool:
    return len(shapes) == len(method.inputs) and all(
        value.tensor is None or (shape is not None and fits(shape, value.tensor))
        for shape, value in zip(shapes, method.inputs, strict=True)
    )


def _text(shapes: Shapes) -> str:
    return shape_text(shape for shape in shapes if shape)
