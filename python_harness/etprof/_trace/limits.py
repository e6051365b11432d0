"""How large a trace may be, as docs/formats.md states it, and how one is refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from etprof._base.errors import EtprofError
from etprof._base.flatbuffer import Damaged
from etprof._trace import facts

#: The size of the largest capture. The next three limits follow from it: an event takes at least 44
#: bytes and a run 172, and up to half of the file may be its trailer.
MAX_BYTES = 1 << 30
MAX_EVENTS = 25_000_000
MAX_RUNS = 6_500_000
MAX_TRAILER_BYTES = MAX_BYTES // 2
MAX_STRINGS = 2_000_000
MAX_SIGNATURES = 200_000
MAX_METHODS = facts.MAX_METHODS
MAX_NAME_BYTES = facts.MAX_NAME_BYTES

#: Real traces shrink three to ten times. This applies to what unpacks to over GUNZIP_FLOOR.
MAX_GUNZIP_RATIO = 200
GUNZIP_FLOOR = 1 << 26


class Refused(Exception):
    """A file that cannot be read as a trace: the cause and the fix, without the file's name."""


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Refused(
            f"holds {count:,} {what}, over the limit of {limit:,}. Capture less in one file."
        )


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn the block's complaints about a trace into one error that names it."""
    try:
        yield
    except Refused as refusal:
        raise EtprofError(f"{name}: {refusal}") from None
    except Damaged as damage:
        raise EtprofError(
            f"{name}: the trace is damaged or cut short: {damage}. Copy it again as binary."
        ) from None
