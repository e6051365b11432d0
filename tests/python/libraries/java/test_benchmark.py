"""The benchmark's Java rows. Times are never judged here; the allocation count is."""

import json

from support.tools import etprof


def test_each_row_is_measured_and_given_outputs_allocate_nothing(tmp_path):
    result = etprof("bench", "--only", "java", "--quick", "-o", tmp_path / "bench.json")
    assert result.returncode == 0, result.stderr
    *calls, allocation = json.loads((tmp_path / "bench.json").read_text())["rows"]
    models = ["chain400", "encoder_xnnpack", "add", "large_values"]
    assert [row["key"] for row in calls] == [f"java.{model}" for model in models]
    for row in calls:
        assert row["spread"][0] <= row["value"] <= row["spread"][1]
        assert row["details"]["forward_bytes"] > 0
    assert (allocation["value"], allocation["holds"]) == (0, True)
