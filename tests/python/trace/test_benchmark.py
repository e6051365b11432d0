import sys
from pathlib import Path

import pytest

from etprof import EtprofError
from etprof_dev.bench import reading
from etprof_dev.bench.figures import Settings


def test_growth_is_measured_and_inspectors_rows_say_what_they_need():
    *against_inspector, time, memory = reading.measure(Settings(quick=True))
    assert [(row.value, row.note) for row in against_inspector] == [
        (None, "give --torch-python")
    ] * 3
    assert (time.key, set(time.details)) == ("report.huge.time", {"large_seconds", "huge_seconds"})
    assert memory.details["large_peak_mb"] > 10


def test_a_python_without_inspector_is_refused():
    with pytest.raises(EtprofError, match=r"could not read a trace: .*No module named"):
        list(reading.measure(Settings(torch_python=Path(sys.executable), quick=True)))
