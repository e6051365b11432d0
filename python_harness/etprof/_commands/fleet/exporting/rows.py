"""From an analysed trace to the rows of the tables."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from etprof._analysis.times.contexts import shapes_text
from etprof._analysis.times.generations import speed_of
from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.deaths import is_harmless
from etprof._commands.fleet.exporting.columns import Coded, Column, Lists
from etprof._commands.fleet.schema import LABELS, LATER_LABELS
from etprof._trace import Capture, Context, Generation, Method, Runs, Shapes, histogram
from etprof._trace.arrays import Array, factorize
from etprof._trace.facts import Death

Columns = dict[str, Column]
#: The values of the columns that all tables share. A column that is left out is unknown.
Head = dict[str, str | int | float | None]

_OTHER_SHAPES = "(other)"


@dataclass(frozen=True)
class Upload:
    """One file. Several may be analysed as one trace, with their runs one after another."""

    trace_id: str
    file: str
    modified_ns: int
    capture: Capture
    runs: Runs


@dataclass(frozen=True)
class Rows:
    """The rows of one method. Each table's column `head` indexes `heads`, the shared columns."""

    heads: list[Head]
    tables: dict[str, Columns]


def tabulate(uploads: Sequence[Upload], profiles: Sequence[Profile]) -> list[Rows]:
    """The uploads list the same methods, and `profiles` are of all their runs."""
    stored = _Stored(uploads)
    if uploads[0].capture.methods:  # a trace with no runs has one profile, of no method
        profiles = [p for p in profiles if p.method or len(p.runs) or p.unfinished_runs]
    # A method may have been timed without a run of it being kept.
    profiled = {profile.method for profile in profiles}
    named = [*stored.contexts, *stored.generations, *stored.deaths]
    others = dict.fromkeys([*uploads[0].capture.methods, *named])
    subjects: list[tuple[Method | None, Profile | None]] = [(p.method, p) for p in profiles]
    subjects += [(method, None) for method in others if method not in profiled]
    # Losses that no context holds, as in the first release's traces, are counted once.
    losing = next((n for n, p in enumerate(profiles) if len(p.runs)), 0)
    methods = [
        _MethodRows(stored, method, profile, takes_losses=index == losing).rows
        for index, (method, profile) in enumerate(subjects)
    ]
    # All methods share this column. A trace that holds only counts has just its file's time.
    modified_us = np.array([upload.modified_ns // 1000 for upload in uploads])
    np.copyto(stored.recorded_us, modified_us, where=stored.recorded_us < 0)
    return methods


class _Stored:
    """What the uploads' trailers say, numbered across all of them."""

    def __init__(self, uploads: Sequence[Upload]) -> None:
        self.uploads = uploads
        #: By method: the upload's index, and for a context also its own number.
        self.contexts: dict[Method | None, list[tuple[int, int, Context]]] = defaultdict(list)
        self.generations: dict[Method | None, list[tuple[int, Generation]]] = defaultdict(list)
        self.deaths: dict[Method | None, list[tuple[int, Death]]] = defaultdict(list)
        firsts = [0]
        for index, upload in enumerate(uploads):
            capture = upload.capture
            methods = (*capture.methods, None)
            for number, context in enumerate(capture.contexts, firsts[-1]):
                self.contexts[methods[context.method]].append((index, number, context))
            for generation in capture.generations:
                self.generations[methods[generation.method]].append((index, generation))
            for death in capture.deaths:
                self.deaths[methods[death.method]].append((index, death))
            firsts.append(firsts[-1] + len(capture.contexts))

        lengths = np.array([len(upload.runs) for upload in uploads])
        self.upload = np.repeat(np.arange(len(uploads)), lengths)
        self.place = np.arange(len(self.upload)) - (np.cumsum(lengths) - lengths)[self.upload]
        own = np.concatenate([upload.runs.context for upload in uploads])
        self.context = np.where(own < 0, -1, own + np.array(firsts)[self.upload])
        self.shift_ms = np.concatenate([upload.runs.clock_shift_ms for upload in uploads])
        self.wall_clock_ns = np.array([upload.capture.wall_clock_ns for upload in uploads])
        #: When each upload's last run, reply or death was; -1 until one is met.
        self.recorded_us = np.full(len(uploads), -1, np.int64)

    def started_us(self, upload: Array, shift_ms: Array, start_ns: Array) -> Array:
        zero = self.wall_clock_ns[upload]
        started = zero // 1000 + 1000 * shift_ms + (start_ns // 1000).astype(np.int64)
        return np.where(zero > 0, started, -1)


class _MethodRows:
    """Its first heads are the uploads', in order. Those of contexts and generations follow."""

    def __init__(
        self, stored: _Stored, method: Method | None, profile: Profile | None, takes_losses: bool
    ) -> None:
        self._stored, self._profile = stored, profile
        self._contexts = stored.contexts.get(method, [])
        self._heads = [_head(upload, method, profile) for upload in stored.uploads]
        self._upload_of_head = list(range(len(stored.uploads)))
        head_of = {number: self._add_head(at, context) for at, number, context in self._contexts}
        tables = {"generations": self._generations(stored.generations.get(method, []))}
        self._upload = self._head = np.empty(0, np.int64)
        self._failed: Array = np.empty(0, np.bool_)
        if profile:
            run = profile.runs.trace_run
            self._upload, self._failed = stored.upload[run], profile.runs.failed
            numbers, number = factorize(stored.context[run])
            head = np.array([head_of.get(n, -1) for n in numbers.tolist()], np.int64)[number]
            self._head = np.where(head < 0, self._upload, head)
            tables |= {"runs": self._runs(profile), "events": self._events(profile)}
        tables |= {
            "counts": self._counts(),
            "deaths": self._deaths(stored.deaths.get(method, [])),
            "losses": self._losses(takes_losses),
            "traces": self._traces(takes_losses),
        }
        for table, column in ("runs", "started"), ("generations", "started"), ("deaths", "ended"):
            if table in tables:
                upload = np.array(self._upload_of_head)[np.asarray(tables[table]["head"], np.int64)]
                np.maximum.at(
                    stored.recorded_us, upload, np.asarray(tables[table][column], np.int64)
                )
        self.rows = Rows(self._heads, tables)

    def _add_head(self, upload: int, what: Context | Generation | Death) -> int:
        shapes = None if isinstance(what, Generation) else _shapes_text(what.shapes)
        if isinstance(what, Context) and what.overflow:
            shapes = _OTHER_SHAPES
        circumstances = {
            "tag": what.tag or None,
            "shapes": shapes,
            "thermal_status": what.thermal_status or None,
            "battery_saver": what.battery_saver or None,
        }
        self._heads.append(self._heads[upload] | circumstances)
        self._upload_of_head.append(upload)
        return len(self._heads) - 1

    def _runs(self, profile: Profile) -> Columns:
        runs, stored = profile.runs, self._stored
        shift_ms = stored.shift_ms[runs.trace_run]
        return {
            "head": self._head,
            "run": stored.place[runs.trace_run],
            "failed": runs.failed,
            "first": runs.first,
            "started": stored.started_us(self._upload, shift_ms, runs.start_ns),
            "duration_ns": runs.duration_ns,
            "cpu_ns": runs.cpu_ns,
        }

    def _events(self, profile: Profile) -> Columns:
        rows, line = profile.rows, profile.timeline
        instructions = [-1 if row.role == "run" else row.instruction_id for row in rows]
        return {
            "head": self._head[line.run],
            "run": self._stored.place[profile.runs.trace_run][line.run],
            "failed": profile.runs.failed[line.run],
            "instruction_id": np.array(instructions, np.int64)[line.row],
            "ordinal": np.array([row.ordinal for row in rows], np.int64)[line.row],
            "start_ns": line.start_ns,
            "duration_ns": line.duration_ns,
            "self_ns": line.self_ns,
            **{
                name: Coded([getattr(row, name) for row in rows], line.row)
                for name in ("name", "role", "kind", "label")
            },
        }

    def _counts(self) -> Columns:
        contexts = [context for _, _, context in self._contexts]
        heads = np.arange(len(contexts)) + len(self._stored.uploads)
        firsts: dict[int, list[int]] = defaultdict(list)
        if self._profile:
            runs = self._profile.runs
            is_first = runs.first & ~runs.failed
            times = runs.duration_ns[is_first].tolist()
            for head, ns in zip(self._head[is_first].tolist(), times, strict=True):
                firsts[head].append(ns)
        first_runs = [
            _first_runs(c, firsts[n]) for n, c in enumerate(contexts, len(self._stored.uploads))
        ]
        histograms = list(map(_histogram, contexts, first_runs))
        lengths = np.array([len(each) for each in histograms], np.int64)
        buckets = np.array([bucket for each in histograms for bucket in each], np.int64)
        runs_in = [runs for each in histograms for runs in each.values()]
        first_runs_in = [
            first.get(bucket, 0)
            for each, first in zip(histograms, first_runs, strict=True)
            for bucket in each
        ]
        return {
            "head": heads,
            "runs": np.bincount(self._head, minlength=len(self._heads))[heads],
            "failed_runs": np.bincount(self._head[self._failed], None, len(self._heads))[heads],
            "dropped_runs": [context.dropped for context in contexts],
            "all_runs": list(map(histogram.succeeded_runs, contexts)),
            "all_failed_runs": [context.failed for context in contexts],
            "all_max_ns": [
                max(c.max_ns, c.first_total_ns // (c.first_runs or 1)) for c in contexts
            ],
            "bucket_ns": Lists(lengths, histogram.middles(buckets)),
            "bucket_runs": Lists(lengths, np.array(runs_in, np.int64)),
            "first_bucket_runs": Lists(lengths, np.array(first_runs_in, np.int64)),
            "cancelled_runs": [context.cancelled for context in contexts],
        }

    def _generations(self, listed: list[tuple[int, Generation]]) -> Columns:
        def column(name: str) -> Array:
            return np.array([getattr(each, name) for _, each in listed], np.int64)

        speeds = [speed_of(generation) for _, generation in listed]
        upload = np.array([at for at, _ in listed], np.int64)
        return {
            "head": [self._add_head(at, generation) for at, generation in listed],
            "failed": column("failed").astype(np.bool_),
            "cancelled": column("cancelled").astype(np.bool_),
            "started": self._stored.started_us(
                upload, column("clock_shift_ms"), column("start_ns")
            ),
            **{name: column(name) for name in ("duration_ns", "prompt_tokens", "generated_tokens")},
            **{
                name: [-1 if (value := getattr(speed, name)) is None else value for speed in speeds]
                for name in ("ttft_ns", "prefill_tokens_per_s", "decode_tokens_per_s")
            },
        }

    def _deaths(self, listed: list[tuple[int, Death]]) -> Columns:
        deaths = [death for _, death in listed]
        return {
            "head": [self._add_head(at, death) for at, death in listed],
            "generation": [death.generation for death in deaths],
            "exit_reason": [death.exit_reason or None for death in deaths],
            "exit_status": [death.exit_status for death in deaths],
            "ended": [
                1000 * d.exit_time_ms if 0 < d.exit_time_ms < 1 << 50 else -1 for d in deaths
            ],
            "harmless": list(map(is_harmless, deaths)),
        }

    def _losses(self, takes_losses: bool) -> Columns:
        uploads = self._stored.uploads if takes_losses else ()
        lost = [
            (index, reason, runs)
            for index, upload in enumerate(uploads)
            for reason, runs in upload.capture.lost_runs.items()
        ]
        return {
            "head": [index for index, _, _ in lost],
            "reason": [reason for _, reason, _ in lost],
            "lost_runs": [runs for _, _, runs in lost],
        }

    def _traces(self, takes_losses: bool) -> Columns:
        uploads = self._stored.uploads
        captures = [upload.capture for upload in uploads]
        unowned = [max(0, c.dropped_runs - sum(x.dropped for x in c.contexts)) for c in captures]
        dropped = [runs * takes_losses for runs in unowned]
        for upload, _, context in self._contexts:
            dropped[upload] += context.dropped
        unfinished = self._profile.unfinished_runs if self._profile else 0
        return {
            "head": np.arange(len(uploads)),
            "file": [upload.file for upload in uploads],
            "capture_id": [capture.capture_id or None for capture in captures],
            "runs": np.bincount(self._upload, minlength=len(uploads)) + unfinished,
            "failed_runs": np.bincount(self._upload[self._failed], None, len(uploads)) + unfinished,
            "dropped_runs": dropped,
            "process_id": [capture.process_id or None for capture in captures],
            "reports_deaths": [capture.reports_deaths for capture in captures],
            "recorded": self._stored.recorded_us,
            "uncounted_runs": [capture.uncounted_runs * takes_losses for capture in captures],
        }


def _head(upload: Upload, method: Method | None, profile: Profile | None) -> Head:
    capture = upload.capture
    level = "operators" if profile and profile.has_operators else "runs"
    return {
        "trace_id": upload.trace_id,
        "model": (method and method.model) or None,
        "model_id": (method and method.fingerprint) or _structure_id(profile),
        "method": (method and method.method) or None,
        "threads": (method and method.threads) or None,
        **{label: capture.labels.get(label) or None for label in (*LABELS, *LATER_LABELS)},
        "level": level if profile and len(profile.runs) else capture.level,
        "sample_rate": capture.sample_rate,
        "slower_than_ns": capture.slower_than_ns,
        "counted": bool(capture.contexts),
    }


def _structure_id(profile: Profile | None) -> str | None:
    """Tells models apart by their operators, where no trailer names them."""
    if profile is None:
        return None
    # After XNNPACK's bracket comes a microkernel, which depends on the input and the CPU.
    steps = sorted(f"{row.instruction_id} {row.name.partition(')')[0]}" for row in profile.rows)
    return "ops-" + hashlib.sha256("\n".join(steps).encode()).hexdigest()[:12] if steps else None


@lru_cache(1024)
def _shapes_text(shapes: Shapes | None) -> str | None:
    return shapes_text(shapes) if shapes else None


def _first_runs(context: Context, kept_ns: list[int]) -> dict[int, int]:
    """How many first runs fall into each bucket. Of those not kept, only the mean is known."""
    if not context.first_runs:
        return {}
    kept = kept_ns[: context.first_runs]
    counts = Counter(map(histogram.bucket_of, kept))
    if others := context.first_runs - len(kept):
        counts[histogram.bucket_of(max(0, context.first_total_ns - sum(kept)) // others)] += others
    return counts


def _histogram(context: Context, first_runs: dict[int, int]) -> dict[int, int]:
    counts = dict(zip(context.buckets, context.counts, strict=True))
    for bucket, runs in first_runs.items():
        counts[bucket] = counts.get(bucket, 0) + runs
    return dict(sorted(counts.items())) if first_runs else counts
