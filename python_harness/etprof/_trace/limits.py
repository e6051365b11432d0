"""How large a trace may be. docs/reports.md states these for users."""

MAX_BYTES = 1 << 30
MAX_EVENTS = 20_000_000
MAX_RUNS = 5_000_000
MAX_STRINGS = 2_000_000
MAX_NAME_BYTES = 1 << 16
MAX_TRAILER_BYTES = 1 << 27

#: Real traces shrink three to ten times. This applies to what unpacks to over GUNZIP_FLOOR.
MAX_GUNZIP_RATIO = 200
GUNZIP_FLOOR = 1 << 26


class Refused(Exception):
    """A file that cannot be read as a trace: the cause and the fix, without the file's name."""


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Refused(
            f"holds {count:,} {what}, over the limit of {limit:,}. Capture fewer runs in a file."
        )
