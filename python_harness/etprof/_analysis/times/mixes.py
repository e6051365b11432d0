"""Whether the runs that a capture kept stand for all that it timed."""

#: Less than this share of the runs moves a median little.
_FEW = 0.1


def is_fair_sample(runs: int, hidden: int) -> bool:
    """Whether the kept runs are like all of them, when a threshold hid the fastest."""
    return hidden <= _FEW * runs
