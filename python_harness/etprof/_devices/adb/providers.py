"""Reading from an app's content provider, the one route that works on any release build."""

from collections.abc import Callable

from etprof._base.errors import EtprofError
from etprof._devices.adb.link import Link

_FAILURE = "Error while accessing provider:"


class ProviderError(EtprofError):
    def __init__(self, device: str, uri: str, cause: str) -> None:
        super().__init__(f"{device}: cannot read {uri}: {cause}")
        self.cause = cause

    @property
    def is_absent(self) -> bool:
        return "Could not find provider" in self.cause


def read(link: Link, uri: str, on_output: Callable[[bytes], object], timeout: float) -> None:
    """Callers must check the size and hash, since no error comes if the app dies in mid-reply."""
    done = link.run(
        ["content", "read", "--uri", uri], on_output=on_output, timeout=timeout, check=False
    )
    # `content` prints the exception and exits with 0.
    _, failed, stack = done.stderr.partition(_FAILURE)
    if failed:
        raise ProviderError(link.name, uri, " ".join(stack.splitlines()[1:2]))
    if done.status != 0:
        raise ProviderError(link.name, uri, done.stderr or f"`content` exited with {done.status}")
