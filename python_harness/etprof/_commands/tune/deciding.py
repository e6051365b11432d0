"""Whether a step that is accurate enough is kept.

A clear difference in time decides. Where there is none, sizes decide, which are the same on a quiet
machine and on a busy one.
"""

from etprof._analysis.verdicts.results import Comparison
from etprof._commands.tune.results import Goal

#: A quantisation that is not clearly faster must leave at most this share of the file.
_SMALLER = 0.95
#: One that leaves at most this share may cost a little time.
_MUCH_SMALLER = 0.8
_LITTLE_SLOWER_PERCENT = 5.0


def decide(
    comparison: Comparison, sizes: tuple[int, int], goal: Goal, *, is_exact: bool
) -> tuple[bool, str]:
    """Whether to keep it, and why if not for its speed. `sizes` are those before and after."""
    before, after = sizes
    if goal.fits(before) and not goal.fits(after):
        return False, "it would take the file over --max-size"
    if comparison.verdict == "faster":
        return True, ""
    if not goal.fits(before) and after < before and not is_exact:
        return True, "needed for --max-size"
    is_affordable = (
        after <= _MUCH_SMALLER * before and comparison.change.low <= _LITTLE_SLOWER_PERCENT
    )
    if comparison.verdict == "slower" and not is_affordable:
        return False, "slower"
    if is_exact:
        return True, "less work, at no clear cost in time"
    if after <= _SMALLER * before:
        return True, "smaller, at no clear cost in time"
    return False, "neither clearly faster nor smaller"
