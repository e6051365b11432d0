"""How the link fails. Callers branch on these types; the messages are for users."""

from etprof._base.errors import EtprofError


class LinkError(EtprofError):
    """The device cannot be reached, or the connection to it broke."""


class LinkTimeoutError(LinkError):
    """The device did not answer in time."""


class UnauthorizedError(LinkError):
    """Nobody has accepted this computer's key on the phone."""

    def __init__(self, device: str) -> None:
        super().__init__(
            f"{device}: the phone has not authorized this computer. "
            "Unlock it, accept the prompt on the phone, and run the command again."
        )


class TransferError(EtprofError):
    """The device refused to read or write a file."""


class CommandError(EtprofError):
    """A command on the device exited with a status other than 0."""

    def __init__(self, device: str, command: str, status: int, stdout: bytes, stderr: str) -> None:
        said = (stderr.strip() or stdout.decode(errors="replace").strip())[-2000:]
        super().__init__(
            f"{device}: `{command}` exited with {status}" + (f": {said}" if said else ".")
        )
        self.command = command
        self.status = status
        self.stdout = stdout
        self.stderr = stderr


def lost(device: str, cause: object) -> LinkError:
    return LinkError(
        f"{device}: the connection was lost ({cause}). "
        "Check the cable or the network, and run the command again."
    )


def silent(device: str, seconds: float) -> LinkTimeoutError:
    return LinkTimeoutError(
        f"{device}: no answer in {seconds:.3g} s. Check that the phone is on and still connected."
    )
