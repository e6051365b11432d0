"""`etprof tune` with the real PyTorch and runtime, and with scripted times."""

from types import SimpleNamespace

import pytest

from etprof._analysis.verdicts.intervals import Change
from etprof._measure.sample_runner import SampleRunner
from support.in_process import run_etprof

ON_HOST = ("--device", "host")


def script_times(patch):
    """Every step is called twice as fast as the one before: a test must not depend on times."""
    before, after = SimpleNamespace(median_ns=2e6), SimpleNamespace(median_ns=1e6)
    change = Change(-50, -55, -45)
    halved = SimpleNamespace(before=before, after=after, change=change, verdict="faster", notes=())
    patch.setattr(SampleRunner, "compare", lambda *arguments: halved)
    patch.setattr("etprof._commands.tune.tuner.Tuner._clearly_pays", lambda *arguments: True)


def tune(export, samples, *options):
    with pytest.MonkeyPatch.context() as patch:
        script_times(patch)
        result = run_etprof("tune", export, "--inputs", samples, *ON_HOST, *options)
    assert result.returncode == 0, result.stderr
    return result
