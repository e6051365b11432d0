"""What a way of reaching a device must offer."""

from contextlib import AbstractContextManager
from typing import Protocol

#: Seconds that a device may take over a step that involves no work of its own.
ANSWER_TIMEOUT = 30.0

#: Seconds that the user gets to accept this computer's key on the phone.
APPROVAL_WAIT = 120.0

APPROVAL_NOTE = 'accept the prompt on the phone ("Allow USB debugging?") to go on'


class Stream(Protocol):
    """A conversation with one service of adbd. Failures are `LinkError`s."""

    def read(self, timeout: float) -> bytes:
        """Return the next bytes, or none once the service has ended."""

    def write(self, data: bytes) -> None:
        """Send all of `data`."""


class Route(Protocol):
    """It serves one thread and one stream at a time. After a failure, `open` reconnects."""

    name: str
    kind: str

    def open(self, service: str) -> AbstractContextManager[Stream]: ...

    def close(self) -> None:
        """Let go of the device. May be repeated."""
