from etprof_dev.bench import fleets
from etprof_dev.bench.figures import Settings


def test_export_and_fleet_are_measured():
    rows = {row.key: row for row in fleets.measure(Settings(quick=True))}
    assert list(rows) == ["export.time", "export.memory", "fleet.time", "fleet.memory"]
    assert rows["export.time"].value > 1
    assert rows["fleet.memory"].value > 10
