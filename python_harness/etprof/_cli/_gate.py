"""Reading the limit of a gate, which `compare` and `fleet` both have."""

import math

import typer


def percent(text: str, most: float = math.inf) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = math.nan
    if not (0 <= value <= most and math.isfinite(value)):
        bounds = f"from 0 to {most:g}" if math.isfinite(most) else "of 0 or more"
        raise typer.BadParameter(f"give a number {bounds}, such as 10.")
    return value
