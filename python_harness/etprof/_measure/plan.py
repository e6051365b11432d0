"""How long a process warms up, times and profiles. Light enough for the command line to import."""

from dataclasses import dataclass

MAX_RUNS = 1_000_000
MAX_THREADS = 256
MAX_TIMEOUT_S = 86_400
DEFAULT_TIMEOUT_S = 600.0
#: Of the lists that one command takes.
MAX_COMBINATIONS = 100
MAX_TOKENS = 1 << 20
DEFAULT_PROMPT = 128
DEFAULT_DECODED = 64


@dataclass(frozen=True)
class Phase:
    """`max_runs` runs, or as few as `min_runs` if they take longer than `max_s`."""

    min_runs: int
    max_runs: int
    max_s: float

    def split(self, most: int) -> list["Phase"]:
        """Into parts that add up to it, each of at least one run."""
        parts = min(most, self.min_runs)
        return [
            Phase((self.min_runs + i) // parts, (self.max_runs + i) // parts, self.max_s / parts)
            for i in range(parts)
        ]


@dataclass(frozen=True)
class Plan:
    min_warm_up_s: float
    max_warm_up_s: float
    timed: Phase
    profiled: Phase
    timeout_s: float = DEFAULT_TIMEOUT_S
    trace_a_load: bool = False  #: costs one more load


def brief_plan(sizes: int, timeout_s: float = DEFAULT_TIMEOUT_S) -> Plan:
    """For one of many processes, whose time is divided among so many sizes of input.

    Runs in one process agree closely, so time is better spent on more processes than on more runs.
    """
    timed, profiled = Phase(2, 2000, 0.04 / sizes), Phase(2, 20, 0.01 / sizes)
    return Plan(0.01 / sizes, 0.03 / sizes, timed, profiled, timeout_s)


def thorough_plan(runs: int | None, timeout_s: float) -> Plan:
    """For a process that stands alone. Without `runs`, a slow model gets fewer."""
    phase = Phase(3, 50, 10.0) if runs is None else Phase(runs, runs, 0.0)
    return Plan(0.2, 3.0, phase, phase, timeout_s, trace_a_load=True)
