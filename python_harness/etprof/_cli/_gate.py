"""Reading the limit of a gate, which `compare` and `fleet` both have."""

import math

from etprof._cli._options import number_parser


def percent(text: str, most: float = math.inf) -> float:
    bounds = f"from 0 to {most:g}" if math.isfinite(most) else "of 0 or more"
    parse = number_parser("%", lambda value: 0 <= value <= most, f"a number {bounds}, such as 10")
    return parse(text)
