"""The summary of a measurement. Its fields are keys of a suite's `summary.json`."""

from dataclasses import dataclass

from etprof._measure.job import Alone, Measurement


@dataclass(frozen=True)
class Timing:
    """Calls with profiling off."""

    threads: int
    start_up_ns: int
    load_ns: int
    first_run_ns: int
    warm_up_runs: int
    warm_up_settled: bool
    runs: int
    min_ns: int
    p50_ns: int
    p90_ns: int
    max_ns: int

    @classmethod
    def of(cls, measured: Measurement, alone: Alone | None = None) -> "Timing":
        """Give `alone` if it shared a load: its first run may then have followed another's."""
        return cls(
            measured.threads,
            measured.start_up_ns,
            (alone or measured).load_ns,
            (alone or measured).first_run_ns,
            measured.warm_up_runs,
            measured.settled,
            len(measured.times_ns),
            *(round(measured.percentile_ns(percent)) for percent in (0, 50, 90, 100)),
        )
