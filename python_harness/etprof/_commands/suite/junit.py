"""JUnit XML, as CI servers read it: one testsuite for each device."""

from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from etprof._base.console import printable
from etprof._commands.suite.results import DeviceResult, TestResult

_ELEMENTS = {"failed": "failure", "error": "error"}


def to_junit(devices: Sequence[DeviceResult]) -> bytes:
    every_test = [test for device in devices for test in device.tests]
    root = ElementTree.Element("testsuites", name="etprof", attrib=_totals(every_test))
    for device in devices:
        suite = _add(root, "testsuite", name=device.name, **_totals(device.tests))
        _add_properties(suite, vars(device.info) if device.info else {})
        for test in device.tests:
            seconds = f"{test.seconds:.3f}"
            case = _add(suite, "testcase", name=test.name, classname=device.name, time=seconds)
            _add_properties(case, vars(test.timing) if test.timing else {})
            if test.status != "passed":
                problem = _add(case, _ELEMENTS[test.status], message="; ".join(test.problems))
                problem.text = _lines(test.problems)
            if test.notes:
                _add(case, "system-out").text = _lines(test.notes)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _totals(tests: Sequence[TestResult]) -> dict[str, str]:
    statuses = Counter(test.status for test in tests)
    return {
        "tests": str(len(tests)),
        "failures": str(statuses["failed"]),
        "errors": str(statuses["error"]),
        "time": f"{sum(test.seconds for test in tests):.3f}",
    }


def _add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    # XML cannot hold most control characters, even escaped.
    return ElementTree.SubElement(parent, tag, {k: printable(v) for k, v in attributes.items()})


def _add_properties(parent: ElementTree.Element, values: dict[str, object]) -> None:
    if values:
        properties = _add(parent, "properties")
        for name, value in values.items():
            if value is not None:
                _add(properties, "property", name=name, value=str(value))


def _lines(messages: Sequence[str]) -> str:
    return "\n".join(printable(line) for message in messages for line in message.split("\n"))
