"""Taking a trace from an app that is running on a phone."""

import os
import time
from contextlib import suppress

from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._devices.adb.control import Reply, ask
from etprof._devices.adb.errors import LinkError, TransferError
from etprof._devices.adb.link import Link
from etprof._devices.android import link_to, usable_links

_TICK = 0.1


class _NotCopiedError(LinkError):
    """The capture was made, and the phone is out of reach."""


def choose_phone(name: str) -> Link:
    """`name` is a serial, HOST:PORT, or "android" if just one phone is attached."""
    from etprof._devices.adb.discovery import where_we_looked

    if name.lower() == "host":
        raise EtprofError(
            "capture needs a phone. To profile on this computer, use `etprof profile`."
        )
    if name.lower() != "android":
        return link_to(name)
    links = usable_links()
    if not links:
        raise EtprofError(f"capture needs a phone, and none was found. {where_we_looked()}")
    if len(links) > 1:
        names = ", ".join(link.name for link in links)
        raise EtprofError(f"Several phones are attached: {names}. Choose one with --device.")
    return links[0]


def record(link: Link, package: str, seconds: float) -> Reply:
    """Profile for `seconds`, or until Ctrl-C, and leave profiling off.

    The app is told the duration, so it stops recording by itself even if we never get back to it.
    """
    capture = os.urandom(8).hex()
    try:
        asked_at = time.monotonic()
        started = ask(link, package, "enable", id=capture, seconds=f"{seconds:.3f}")
        if started.process_age_s < time.monotonic() - asked_at:
            note(f"{package} was not running, so Android started it in the background. Open it.")
        with suppress(KeyboardInterrupt):
            _wait(f"Recording {package} for {seconds:g} s; use it now (Ctrl-C ends early)", seconds)
        reply = _collect(link, package, capture)
    except _NotCopiedError:
        raise  # what was recorded stays, for --existing
    except BaseException:
        _release(link, package, capture)
        raise
    _release(link, package, capture)
    if not reply.trace:
        raise EtprofError(
            f"{link.name}: {package} ran no model while it was profiled{_last_error(reply)}. Use "
            "the feature that runs one, give more --seconds, and check that the model runs in the "
            "process that holds the <provider>."
        )
    return reply


def read_existing(link: Link, package: str) -> Reply:
    """Copy the capture that is there, changing nothing."""
    reply = ask(link, package, "read")
    if not reply.trace:
        raise EtprofError(
            f"{link.name}: {package} holds no capture{_last_error(reply)}. "
            + (
                "Let it run a model first."
                if reply.enabled
                else "Leave out --existing to make one."
            )
        )
    return reply


def _wait(description: str, seconds: float) -> None:
    end = time.monotonic() + seconds
    with progress(description, seconds) as advance:
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(_TICK, left))
            advance(_TICK)


def _collect(link: Link, package: str, capture: str) -> Reply:
    """The user may not be able to repeat what was recorded, so a failed copy gets a second try."""

    def attempt() -> Reply:
        ask(link, package, "disable", id=capture)
        return ask(link, package, "read", id=capture)

    try:
        return attempt()
    except (LinkError, TransferError):
        note(f"{link.name}: copying the capture failed; trying once more.")
    try:
        return attempt()
    except LinkError as error:
        raise _NotCopiedError(
            f"{error} Profiling ends by itself. For ten minutes, --existing can fetch the capture."
        ) from None


def _release(link: Link, package: str, capture: str) -> None:
    with suppress(EtprofError):  # the app does it by itself later
        ask(link, package, "release", id=capture)


def _last_error(reply: Reply) -> str:
    return f" (it reports: {reply.last_error})" if reply.last_error else ""
