"""Turns what the user typed into the values that devices read."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from etprof._base.errors import EtprofError
from etprof._base.quantities import BYTES, quantity
from etprof._build.bindings.remote_keys import load_remote_keys

KEYS = load_remote_keys()
SWITCH = KEYS["enabled"].key
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
LONGEST_EXPIRY = timedelta(days=365)
MAX_MODELS = 64

_MICROSECONDS = {"us": 1, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6}
_MICROSECONDS |= {"µs": 1, "min": _MICROSECONDS["m"], "d": 24 * _MICROSECONDS["h"]}


def option_values(
    *,
    level: str | None,
    sample_rate: str | None,
    slower_than: str | None,
    max_runs: str | None,
    max_bytes: str | None,
    duration: str | None,
    models: Sequence[str],
    expires: str,
) -> dict[str, str]:
    """Return a value for every key but the switch, so that none is left from an earlier request."""
    values = {name: key.default for name, key in KEYS.items() if key.key != SWITCH}
    if level is not None:
        values["level"] = _level(level)
    for name, flag, text, units, per_value, example in (
        ("sample_rate", "--sample-rate", sample_rate, {"": 100, "%": 1}, 100, "0.1"),
        ("slower_than_ms", "--slower-than", slower_than, _MICROSECONDS, 10**3, "50ms"),
        ("max_runs", "--max-runs", max_runs, {"": 1}, 1, "100"),
        ("max_bytes", "--max-bytes", max_bytes, {"": 1, **BYTES}, 1, "4MiB"),
        ("duration_s", "--duration", duration, _MICROSECONDS, 10**6, "2h"),
    ):
        if text is not None:
            if name != "sample_rate":  # It is at most 1, so 1.000 is no thousand.
                _refuse_if_ambiguous(flag, text, units)
            amount = quantity(text, units)
            if amount is None:
                raise EtprofError(f"{flag} {text!r}: not understood. Write it like {example}.")
            values[name] = _in_range(name, f"{flag} {text!r}", amount / per_value)
    values["models"] = _models(models)
    values["expires_at"] = _expiry(expires).strftime(TIME_FORMAT)
    return {KEYS[name].key: value for name, value in values.items()}


def _refuse_if_ambiguous(flag: str, text: str, units: Mapping[str, int]) -> None:
    if units is _MICROSECONDS and re.fullmatch(r"[0-9.]+\s*M", text.strip()):
        raise EtprofError(
            f"{flag} {text!r}: M could mean minutes or months. Write it like 30min or 30d."
        )
    if found := re.match(r"([1-9][0-9]{0,2})\.([0-9]{2}0)(?![0-9.])", text.strip()):
        raise EtprofError(
            f"{flag} {text!r}: could mean {plain(Decimal(found[0]))} or {found[1]}{found[2]}. "
            "Write the one that you mean."
        )


def plain(number: Decimal) -> str:
    """Write a number with no exponent and no trailing zeros."""
    return f"{number.normalize():f}"


def _in_range(name: str, argument: str, number: Decimal) -> str:
    key = KEYS[name]
    if not key.min <= number <= key.max or (key.type == "integer" and number % 1):
        raise EtprofError(
            f"{argument}: makes {key.key} {plain(number)}; it must be {key.expected}."
        )
    return plain(number)


def _level(text: str) -> str:
    level, key = text.strip().lower(), KEYS["level"]
    if level not in key.choices:
        raise EtprofError(f"--level {text!r}: unknown. Choose {key.expected}.")
    return level


def _models(models: Sequence[str]) -> str:
    names = list(dict.fromkeys(name.strip() for name in models))
    for name in names:
        if not re.fullmatch(r"[^,/\\]{1,255}", name) or not name.isprintable():
            raise EtprofError(
                f"--model {name!r}: give a fingerprint, or a file's name with no folder or "
                "comma. Repeat --model for several."
            )
    if len(names) > MAX_MODELS:
        raise EtprofError(f"--model: more than {MAX_MODELS} models. Leave it out to profile all.")
    return ",".join(names)


def _expiry(text: str) -> datetime:
    now = datetime.now(timezone.utc)
    _refuse_if_ambiguous("--expires", text, _MICROSECONDS)
    if (span := quantity(text, _MICROSECONDS)) is not None:
        seconds = float(span) / 1e6
    else:
        seconds = (_moment(text) - now).total_seconds()
    if not 0 < seconds <= LONGEST_EXPIRY.total_seconds():
        raise EtprofError(
            f"--expires {text!r}: choose a time in the next {LONGEST_EXPIRY.days} days, such as 7d."
        )
    return now + timedelta(seconds=seconds)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00"))
    except ValueError:
        raise EtprofError(
            f"--expires {text!r}: not understood. Write it like 12h, 7d or 2030-01-31T18:00Z."
        ) from None
    if moment.tzinfo is None:
        raise EtprofError(
            f"--expires {text!r}: names no time zone. Write it like 2030-01-31T18:00Z or "
            "2030-01-31T18:00+01:00."
        )
    return moment
