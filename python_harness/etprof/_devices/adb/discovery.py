"""Finding phones, and the route to each. A running adb server comes first: it holds their USB."""

import re
from dataclasses import dataclass

from etprof._devices.adb import server, usb
from etprof._devices.adb.direct import DirectRoute
from etprof._devices.adb.errors import LinkError
from etprof._devices.adb.link import Link
from etprof._devices.adb.route import APPROVAL_WAIT
from etprof._devices.adb.server import ServerRoute
from etprof._devices.adb.server_address import server_address
from etprof._devices.adb.tcp import TcpTransport

_ADDRESS = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:\s]+)):(?P<port>[0-9]{1,5})")

# The server's other states, such as "offline" and "recovery", are of no use to us.
_USABLE_STATES = ("device", "unauthorized", "authorizing")


@dataclass(frozen=True)
class Attached:
    link: Link
    """It is not connected yet."""
    obstacle: str | None = None
    """Why the adb server cannot use it, in the server's words."""


def attached(approval_wait: float = APPROVAL_WAIT) -> list[Attached]:
    """Each phone on the adb server or on USB, whatever ANDROID_SERIAL says."""
    held = server.states() or {}
    phones = [
        Attached(Link(ServerRoute(name, approval_wait)), None if state in _USABLE_STATES else state)
        for name, state in held.items()
    ]
    # Like adb, someone who names another computer's server gets only that computer's phones.
    for phone in [] if server_address().is_remote else usb.attached():
        # One whose serial cannot be read is most likely among those that the server holds.
        if phone.name not in held and (phone.has_serial or not held):
            phones.append(Attached(Link(DirectRoute(phone.name, "USB", phone, approval_wait))))
    return phones


def find(name: str, approval_wait: float = APPROVAL_WAIT) -> Link:
    """A link to the device with this serial or HOST:PORT. It is not connected yet."""
    if name in (server.states() or {}):
        return Link(ServerRoute(name, approval_wait))
    if (address := _ADDRESS.fullmatch(name)) and 0 < int(address["port"]) < 65536:
        transport = TcpTransport(name, address["v6"] or address["host"], int(address["port"]))
        return Link(DirectRoute(name, "TCP", transport, approval_wait))
    links = [phone.link for phone in attached(approval_wait)]
    for link in links:
        if link.name == name:
            return link
    found = f"Attached: {', '.join(link.name for link in links)}." if links else where_we_looked()
    raise LinkError(f"{name}: no such device. Give `host`, a serial or HOST:PORT. {found}")


def where_we_looked() -> str:
    """Say where phones were searched for in vain, and what to try."""
    address = server_address()
    if address.is_remote:
        return f"The adb server on {address} has none. Plug a phone in there."
    no_server = server.states() is None
    no_usb = usb.why_unavailable()
    return (
        (f"No adb server runs on {address}" if no_server else "The adb server has none")
        + (f", and USB was not searched ({no_usb})." if no_usb else ", and none is on USB.")
        + " Plug a phone in with USB debugging on"
        + (", and run `adb start-server`." if no_server and no_usb else ".")
    )
