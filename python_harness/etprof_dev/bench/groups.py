"""The groups of rows, in the table's order."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module

from etprof._base.errors import EtprofError
from etprof_dev.bench import GROUPS
from etprof_dev.bench.figures import Figure, Settings


def measure_groups(only: Sequence[str], settings: Settings) -> list[Figure]:
    if unknown := sorted(set(only) - GROUPS.keys()):
        raise EtprofError(f"--only {unknown[0]} names no rows. Choose from: {', '.join(GROUPS)}.")
    figures: list[Figure] = []
    for name, module in GROUPS.items():
        if name in only or not only:
            measure: Callable[[Settings], Iterator[Figure]]
            measure = import_module(f"etprof_dev.bench.{module}").measure
            figures += measure(settings)
    return figures
