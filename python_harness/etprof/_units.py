"""Times, sizes and counts as people read them."""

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
    """`several` is for a noun that takes more than an s."""
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"
