"""Numbers as people read them."""

from collections.abc import Sequence

from etprof._units import duration as duration
from etprof._units import plural as plural
from etprof._units import size as size


def measure(value: float, unit: str) -> str:
    """A backend's own value, with the unit that it is in."""
    if unit in ("gpu_ns", "estimated_ns"):
        return f"{duration(value)} {'on the GPU' if unit == 'gpu_ns' else 'estimated'}"
    return f"{value:,.0f}" + {"count": "", "us": " µs"}.get(unit, f" {unit}")


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def shares(parts: Sequence[int]) -> list[str]:
    """Each part as a percentage of their sum, rounded so that they add up to 100.0%."""
    total = sum(parts)
    if not total:
        return ["-"] * len(parts)
    tenths = [1000 * part // total for part in parts]
    by_remainder = sorted(range(len(parts)), key=lambda n: -(1000 * parts[n] % total))
    for index in by_remainder[: 1000 - sum(tenths)]:
        tenths[index] += 1
    return [percent(share / 1000) for share in tenths]
