"""Running an instrumentation with `am instrument -w -r`, whose exit status tells nothing."""

import re
from collections.abc import Mapping

from etprof._base.errors import EtprofError
from etprof._devices.adb.link import Link

_FINISHED = "-1"

# A value is not escaped, and runs on to the next line of this kind.
_ENTRY = re.compile(r"^(INSTRUMENTATION_[A-Z_]+|onError): ", re.MULTILINE)


class InstrumentationError(EtprofError):
    """It did not run to its end. The message is the cause alone."""


def instrument(
    link: Link, component: str, arguments: Mapping[str, str], timeout: float
) -> dict[str, str]:
    """Start the app's process anew, and return the result with which it finished."""
    extras = [word for name, value in arguments.items() for word in ("-e", name, value)]
    command = ["am", "instrument", "-w", "-r", "--user", "0", *extras, component]
    done = link.run(command, timeout=timeout, check=False)
    return parse_result(done.text, done.stderr)


def parse_result(stdout: str, stderr: str) -> dict[str, str]:
    before, *pieces = _ENTRY.split(stdout)
    entries = [(kind, text.strip()) for kind, text in zip(pieces[::2], pieces[1::2], strict=True)]
    last = dict(entries)
    result = _bundle(entries, "INSTRUMENTATION_RESULT")
    if last.get("INSTRUMENTATION_CODE", "").partition("\n")[0] == _FINISHED:
        return result
    if "shortMsg" in result:
        raise InstrumentationError(f"crashed: {result.get('longMsg', result['shortMsg'])}")
    if "INSTRUMENTATION_ABORTED" in last:
        raise InstrumentationError(f"was aborted: {last['INSTRUMENTATION_ABORTED']}")
    if "INSTRUMENTATION_FAILED" in stdout + stderr:
        cause = _bundle(entries, "INSTRUMENTATION_STATUS").get("Error", "INSTRUMENTATION_FAILED")
        raise InstrumentationError(f"could not start: {cause}")
    said = (stderr or last.get("onError") or before).strip().partition("\n")[0]
    raise InstrumentationError("ended with no result" + (f": {said}" if said else ""))


def _bundle(entries: list[tuple[str, str]], wanted: str) -> dict[str, str]:
    pairs = (text.partition("=") for kind, text in entries if kind == wanted)
    return {key: value for key, _, value in pairs}
