"""The client of an app's control endpoint, `dev.etprof.control`."""

import hashlib
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from etprof._base.errors import EtprofError
from etprof._devices.adb import packages, providers
from etprof._devices.adb.errors import TransferError
from etprof._devices.adb.link import Link

#: The largest capture that an app can ask for, and room for the line before it.
MAX_REPLY_BYTES = (1 << 30) + (1 << 20)

_READ_TIMEOUT = 600.0
_REQUEST_TIMEOUT = 60.0

_FIXES = {
    "app_owns": "The app's own capture comes first; read it with --existing.",
    "busy": "Wait for it to end.",
    "gone": "Run the command again.",
    "bad_request": "Use the version of etprof that the app was built with.",
}


class RefusedError(EtprofError):
    """The endpoint answered, and did not do what was asked."""


@dataclass(frozen=True)
class Reply:
    enabled: bool
    owner: str | None
    runs_kept: int
    runs_dropped: int
    last_error: str | None
    process_age_s: float
    trace: bytes


def ask(link: Link, package: str, action: str, **parameters: str) -> Reply:
    uri = f"content://{package}.etprof/v1/{action}?{urlencode(parameters)}".rstrip("?")
    where = f"{link.name}: {package}"
    received = bytearray()

    def keep(data: bytes) -> None:
        received.extend(data)
        if len(received) > MAX_REPLY_BYTES:
            raise EtprofError(
                f"{where}: the reply passes the limit of {MAX_REPLY_BYTES:,} bytes. "
                f"Check that the authority {package}.etprof is etprof's ControlProvider."
            )

    try:
        providers.read(link, uri, keep, _READ_TIMEOUT if action == "read" else _REQUEST_TIMEOUT)
    except providers.ProviderError as error:
        raise _explain(link, package, error) from None
    return parse_reply(where, received)


def parse_reply(where: str, received: bytes | bytearray) -> Reply:
    """`where` names the device and the app in errors."""
    line, _, trace = bytes(received).partition(b"\n")
    fields = dict(parse_qsl(line[: 1 << 16].decode(errors="replace")))
    measured = (str(len(trace)), hashlib.sha256(trace).hexdigest())
    try:
        if (fields["size"], fields["sha256"]) != measured:
            raise TransferError(
                f"{where}: the capture arrived damaged: {measured[0]} of {fields['size']} bytes, "
                "and another hash. Check that the app still runs, and run the command again."
            )
        if "error" in fields:
            fix = _FIXES.get(fields["error"], "`adb logcat` may say more.")
            raise RefusedError(f"{where}: {fields['message'].rstrip('.')}. {fix}")
        return Reply(
            enabled=fields["enabled"] == "true",
            owner=fields.get("owner"),
            runs_kept=int(fields["runs_kept"]),
            runs_dropped=int(fields["runs_dropped"]),
            last_error=fields.get("last_error"),
            process_age_s=int(fields["process_age_ms"]) / 1000,
            trace=trace,
        )
    except (KeyError, ValueError):
        raise TransferError(
            f"{where}: the reply is not from etprof's control endpoint: {line[:80]!r}. "
            "Check that the app still runs, and that its provider is etprof's ControlProvider."
        ) from None


def _explain(link: Link, package: str, error: providers.ProviderError) -> EtprofError:
    if not error.is_absent:
        return EtprofError(
            f"{link.name}: {package} refused the request: {error.cause}. Check that the app still "
            "runs, and compare its <provider> with the one in docs/app.md."
        )
    if packages.installed_apk(link, package) is None:
        return EtprofError(
            f"{link.name}: {package} is not installed. "
            "Give its application id, as `adb shell pm list packages` prints it."
        )
    return EtprofError(
        f"{link.name}: {package} has not opted in to captures. Add the <provider> for "
        "dev.etprof.control.ControlProvider to its manifest (docs/app.md) and install it "
        "again. With the monitor, it is dev.etprof.monitor.ControlProvider."
    )
