import pytest

from support.tools import assert_refused


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("--expires", "1M", "minutes or months"),
        ("--duration", "2 M", "minutes or months"),
        ("--max-runs", "1.000", "1 or 1000"),
        ("--max-bytes", "1.500KiB", "1.5 or 1500"),
        ("--slower-than", "2.000ms", "2 or 2000"),
    ],
)
def test_a_value_that_could_mean_two_things_is_refused(remote_config, firebase, flag, text, cause):
    assert_refused(remote_config("enable", "--yes", flag, text), flag, cause)
    assert firebase.requests == []


def test_their_plain_forms_are_taken(remote_config, firebase):
    plain = ["--duration", "2m", "--max-runs", "1000", "--sample-rate", "1.000"]
    assert remote_config("enable", "--yes", "--percent", 100, *plain).returncode == 0
    values = firebase.values_for("c", "1")
    assert (values["etprof_duration_s"], values["etprof_max_runs"]) == ("120", "1000")
