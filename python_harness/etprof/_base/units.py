"""Times, sizes, rates and counts as people read them."""

from collections.abc import Sequence

_SCALES = {
    "ns": (1000, ("ns", "µs", "ms", "s")),
    "cycles": (1000, ("cyc", "kcyc", "Mcyc", "Gcyc")),
    "bytes": (1024, ("B", "KiB", "MiB", "GiB")),
}


def duration(value: float, unit: str = "ns", whole_microseconds: bool = False) -> str:
    """Three significant digits, such as "12.3 ms"."""
    if whole_microseconds and unit == "ns" and abs(value) < 1000:
        return "<1 µs"
    base, names = _SCALES[unit]
    step = 0
    while abs(value) >= 999.5 and step < len(names) - 1:
        value, step = value / base, step + 1
    decimals = 0 if step == 0 or abs(value) >= 99.95 else 1 if abs(value) >= 9.995 else 2
    return f"{value:,.{decimals}f} {names[step]}"


def size(count: float) -> str:
    return duration(count, "bytes")


def plural(count: int, noun: str, several: str = "") -> str:
    """Such as "2 runs". `several` gives the plural, if adding an s does not form it."""
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"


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


def token_rate(per_second: float) -> str:
    return f"{per_second:,.1f} tok/s"
