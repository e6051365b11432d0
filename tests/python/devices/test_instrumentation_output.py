"""What `am instrument` prints on versions of Android that the stand-in does not imitate."""

import pytest

from etprof._devices.adb.instrumentation import InstrumentationError, parse_result
from etprof._devices.adb.link import Completed


def parse(stdout, stderr=""):
    return parse_result(Completed(0, stdout.encode(), stderr).text, stderr)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_values_may_span_lines_and_hold_equals_signs(end):
    lines = [
        "WARNING: linker: unused DT entry",
        "INSTRUMENTATION_STATUS: size=of a status",
        "INSTRUMENTATION_STATUS_CODE: 2",
        "INSTRUMENTATION_RESULT: error=a=b",
        "\tat somewhere",
        "INSTRUMENTATION_RESULT: size=7",
        "INSTRUMENTATION_CODE: -1",
        "",
    ]
    assert parse(end.join(lines)) == {"error": "a=b\n\tat somewhere", "size": "7"}


@pytest.mark.parametrize(
    ("stdout", "stderr", "cause"),
    [
        (
            "INSTRUMENTATION_RESULT: longMsg=java.lang.OutOfMemoryError: full\n"
            "INSTRUMENTATION_RESULT: shortMsg=java.lang.OutOfMemoryError\n"
            "INSTRUMENTATION_CODE: 0\n",
            "",
            "crashed: java.lang.OutOfMemoryError: full",
        ),
        ("", "android.util.AndroidException: INSTRUMENTATION_FAILED: a/b", "could not start"),
        ("INSTRUMENTATION_RESULT: size=7\n", "", "ended with no result"),
        ("", "cmd: Can't find service: activity", "no result: cmd: Can't find service"),
    ],
)
def test_anything_but_the_final_code_is_a_failure(stdout, stderr, cause):
    with pytest.raises(InstrumentationError, match=cause):
        parse(stdout, stderr)
