"""Reading a number with a unit, as people type it."""

import re
from collections.abc import Mapping
from decimal import Decimal

#: A bare "M" is left out, since it could mean either kind of megabyte.
BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9}
BYTES |= {"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}


def quantity(text: str, units: Mapping[str, int]) -> Decimal | None:
    """The number times its unit's factor, or None. The unit "" lets a number stand alone."""
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]{0,9})?|\.[0-9]{1,9})\s*(\D*)", text.strip())
    if found is None or found[2].lower() not in units:
        return None
    return Decimal(found[1]) * units[found[2].lower()]
