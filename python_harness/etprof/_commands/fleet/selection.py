"""Which uploads `fleet` looks at, and what it can group them by."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone

from etprof._base.errors import EtprofError

#: The columns for --by and --where. Only these names ever reach the SQL.
COLUMNS = (
    "device", "manufacturer", "os_version", "abi", "soc", "ram_gb", "thermal_status",
    "battery_saver", "app", "app_version", "library_version", "executorch_version", "threads",
    "model", "method", "tag", "shapes",
)  # fmt: skip

_SHORT_NAMES = {"ram": "ram_gb", "thermal": "thermal_status", "shape": "shapes"}
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Condition:
    """The column has one of the values, or with `negated` none of them."""

    column: str
    values: tuple[str, ...]
    negated: bool = False

    def __str__(self) -> str:
        return f"{self.column} {'is not' if self.negated else 'is'} {' or '.join(self.values)}"


@dataclass(frozen=True)
class Selection:
    conditions: tuple[Condition, ...] = ()
    since: datetime | None = None
    until: datetime | None = None

    def __str__(self) -> str:
        return ", ".join(self._clauses())

    def _clauses(self) -> Iterator[str]:
        yield from map(str, self.conditions)
        for word, moment in ("since", self.since), ("until", self.until):
            if moment:
                yield f"{word} {moment:%Y-%m-%d %H:%M} UTC"


def column_named(option: str, text: str) -> str:
    name = text.strip().lower().replace("-", "_")
    name = _SHORT_NAMES.get(name, name)
    if name not in COLUMNS:
        raise EtprofError(f"{option}: no column {name!r}. Choose from: {', '.join(COLUMNS)}.")
    return name


def parse_selection(where: Sequence[str], since: str | None, until: str | None) -> Selection:
    """Several values for one column are alternatives. Different columns must all match."""
    values: dict[tuple[str, bool], list[str]] = {}
    for text in where:
        if not (match := re.fullmatch(r"([^!=]*)(!?)==?(.*)", text, re.DOTALL)):
            raise EtprofError(f"--where {text}: write COLUMN=VALUE or COLUMN!=VALUE.")
        key = column_named("--where", match[1]), bool(match[2])
        values.setdefault(key, []).append(match[3].strip())
    start = None if since is None else _moment("--since", since, time.min)
    end = None if until is None else _moment("--until", until, time.max)
    if start and end and start >= end:
        raise EtprofError(f"--since {since} is not before --until {until}. Swap them.")
    conditions = (Condition(name, tuple(each), no) for (name, no), each in values.items())
    return Selection(tuple(conditions), start, end)


def _moment(option: str, given: str, time_of_day: time) -> datetime:
    text = given.strip().upper()
    try:
        if match := re.fullmatch(r"([0-9]+) *([hdw])", text.lower()):
            return datetime.now(timezone.utc) - timedelta(**{_UNITS[match[2]]: int(match[1])})
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return datetime.combine(date.fromisoformat(text), time_of_day, timezone.utc)
        if re.match(r"\d{4}-\d\d-\d\d[T ]", text):
            moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
            return moment.replace(tzinfo=moment.tzinfo or timezone.utc).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        pass
    raise EtprofError(
        f"{option} {given}: give an age such as 12h, 7d or 2w, a date such as 2030-01-31, or a "
        "time such as 2030-01-31T18:00."
    )
