"""Trace files to rows. Local processes and Spark's executors both run this."""

import hashlib

from etprof._analysis.analyse import analyse
from etprof._errors import EtprofError
from etprof._fleet.rows import Rows, Upload, tabulate
from etprof._trace import Capture
from etprof._trace.container import Container
from etprof._trace.reader import opened, read_container


def trace_id(path: str) -> str:
    """The same for a trace under any name, gzipped or not."""
    with opened(path) as (_, container):
        return _hash(container)


def decode(path: str, file: str, expected_id: str) -> list[Rows]:
    with opened(path) as (name, container):
        if _hash(container) != expected_id:
            raise EtprofError(f"{path}: changed during the export. Export again when it is whole.")
        trace = read_container(name, container)
    profiles = analyse(trace)
    if any(profile.time_unit != "ns" for profile in profiles):
        raise EtprofError(f"{path}: its times are CPU cycles. Read it with `etprof report`.")
    upload = Upload(expected_id, file, trace.capture or Capture(), trace.runs)
    return list(tabulate([upload], profiles))


def _hash(container: Container) -> str:
    digest = hashlib.sha256(container.buffer)
    digest.update(container.rest)
    return digest.hexdigest()[:32]
