"""`etprof devices`."""

from dataclasses import asdict
from typing import Annotated

import typer

from etprof._base.console import note, printable
from etprof._cli._output import Output, with_output


@with_output(("table", "json"))
def command(
    addresses: Annotated[
        list[str] | None,
        typer.Argument(metavar="[HOST:PORT]...", help="Phones on the network to try as well."),
    ] = None,
    *,
    output: Output,
) -> None:
    """List what --device can name: this computer, and phones on USB or on the adb server.

    It uses an adb server that is running, and never starts or stops one.

    Example: etprof devices 192.168.1.20:5555
    """
    from etprof._devices.listing import list_devices
    from etprof._document.formats import json_bytes

    listed, hint = list_devices(addresses or [])
    if output.form == "json":
        output.write(json_bytes([asdict(device) for device in listed]))
    else:
        rows = [["DEVICE", "STATE", "LINK", "MODEL", "SYSTEM", "ABI", "THERMAL"]]
        for d in listed:
            cells = (d.name, d.state, d.link, d.model, d.os, d.abi, d.thermal_state)
            rows.append([printable(cell or "-") for cell in cells])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        output.write("".join(f"{line}\n" for line in lines).encode())
    for message in filter(None, [*(device.problem for device in listed), hint]):
        note(message)
    if any(device.problem and device.name in (addresses or []) for device in listed):
        raise typer.Exit(2)
