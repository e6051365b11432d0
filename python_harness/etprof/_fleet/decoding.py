"""One trace file to rows. Local processes and Spark's executors both run this."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from etprof._analysis.analyse import analyse
from etprof._analysis.profile import Profile
from etprof._errors import EtprofError
from etprof._fleet.schema import LABELS
from etprof._trace import Capture
from etprof._trace.container import Container
from etprof._trace.reader import opened, read_container

Columns = dict[str, Any]


@dataclass(frozen=True)
class Decoded:
    """The rows of one method of one trace. A column is a list or an array; -1 is unknown."""

    context: dict[str, Any]
    tables: dict[str, Columns]


def trace_id(path: str) -> str:
    """The same for a trace under any name, gzipped or not."""
    with opened(path) as (_, container):
        return _hash(container)


def decode(path: str, file: str, expected_id: str) -> list[Decoded]:
    with opened(path) as (name, container):
        if _hash(container) != expected_id:
            raise EtprofError(f"{path}: changed during the export. Export again when it is whole.")
        trace = read_container(name, container)
    profiles = analyse(trace)
    if any(profile.time_unit != "ns" for profile in profiles):
        raise EtprofError(f"{path}: its times are CPU cycles. Read it with `etprof report`.")
    capture = trace.capture or Capture()
    # The file does not say which method lost runs, so they are counted once, with the first.
    return [
        Decoded(
            _context(expected_id, profile, capture),
            {
                "events": _events(profile),
                "runs": _runs(profile, capture),
                "traces": {
                    "file": [file],
                    "capture_id": [capture.capture_id or None],
                    "runs": [len(profile.runs) + profile.unfinished_runs],
                    "failed_runs": [profile.failed_runs],
                    "dropped_runs": [0 if index else capture.dropped_runs],
                },
            },
        )
        for index, profile in enumerate(profiles)
    ]


def _hash(container: Container) -> str:
    digest = hashlib.sha256(container.buffer)
    digest.update(container.rest)
    return digest.hexdigest()[:32]


def _context(identity: str, profile: Profile, capture: Capture) -> dict[str, Any]:
    method = profile.method
    return {
        "trace_id": identity,
        "model": (method and method.model) or None,
        "model_id": (method and method.fingerprint) or _structure_id(profile),
        "method": (method and method.method) or None,
        "threads": (method and method.threads) or None,
        **{label: capture.labels.get(label) or None for label in LABELS},
        "level": "operators" if any(row.role != "run" for row in profile.rows) else "runs",
        "sample_rate": capture.sample_rate,
        "slower_than_ns": capture.slower_than_ns,
    }


def _structure_id(profile: Profile) -> str | None:
    """Tells models apart by their operators, where no trailer names them."""
    # After XNNPACK's bracket comes a microkernel, which depends on the input and the CPU.
    steps = sorted(f"{row.instruction_id} {row.name.partition(')')[0]}" for row in profile.rows)
    return "ops-" + hashlib.sha256("\n".join(steps).encode()).hexdigest()[:12] if steps else None


def _runs(profile: Profile, capture: Capture) -> Columns:
    runs = profile.runs
    started = capture.wall_clock_ns // 1000 + (runs.start_ns // 1000).astype(np.int64)
    return {
        "run": runs.trace_run,
        "failed": runs.failed,
        "first": runs.first,
        "started": started if capture.wall_clock_ns > 0 else np.full(len(runs), -1),
        "duration_ns": runs.duration_ns,
        "cpu_ns": runs.cpu_ns,
    }


def _events(profile: Profile) -> Columns:
    rows, line = profile.rows, profile.timeline
    instructions = [-1 if row.role == "run" else row.instruction_id for row in rows]

    def per_event(values: Sequence[Any], dtype: type) -> Any:
        return np.array(values, dtype)[line.row]

    return {
        "run": profile.runs.trace_run[line.run],
        "failed": profile.runs.failed[line.run],
        "instruction_id": per_event(instructions, np.int64),
        "name": per_event([row.name for row in rows], object),
        "role": per_event([row.role for row in rows], object),
        "kind": per_event([row.kind for row in rows], object),
        "ordinal": per_event([row.ordinal for row in rows], np.int64),
        "start_ns": line.start_ns,
        "duration_ns": line.duration_ns,
        "self_ns": line.self_ns,
    }
