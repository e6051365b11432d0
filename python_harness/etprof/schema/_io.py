"""Between the dataclasses and the bytes of a trace."""

import struct
from typing import TypeVar

from etprof._base.errors import EtprofError
from etprof._trace.container import IDENTIFIER
from etprof._trace.layouts import read_content
from etprof._trace.limits import Refused
from etprof._trace.reader import Source, opened
from etprof.schema import _legacy, _v0_1, current
from etprof.schema._codec import Decoder, encode

Dump = TypeVar("Dump", _legacy.ETDump, current.ETDump)


def serialize(dump: _legacy.ETDump | current.ETDump, *, size_prefixed: bool = True) -> bytes:
    """The bytes of a trace file. The runtime writes the size prefix; some Python tools do not.

    Raises:
        EtprofError: if a field has the wrong type, or a number does not fit its field.
    """
    try:
        if not isinstance(dump, _legacy.ETDump | current.ETDump):
            raise TypeError(f"expected an ETDump, not {type(dump).__name__}")
        return encode(dump, IDENTIFIER, size_prefixed)
    except (TypeError, ValueError, OverflowError, struct.error) as error:
        raise EtprofError(f"cannot serialize the ETDump: {error}. Check its fields.") from None


def deserialize(source: Source, kind: type[Dump]) -> Dump:
    """Read a path or bytes as `kind`: `etprof.schema.ETDump` or `etprof.schema.current.ETDump`.

    A trace in the 0.1 layout is read as the current one, without its debug events.

    Raises:
        EtprofError: if it is missing, damaged or in the other layout.
    """
    with opened(source) as (_, container):
        layout = read_content(container.buffer).layout
        decoder = Decoder(container.buffer)
        if (layout == "legacy") != (kind is _legacy.ETDump) and decoder.root.span(1, 4)[1]:
            right = "etprof.schema.ETDump" if layout == "legacy" else "etprof.schema.current.ETDump"
            raise Refused(f"it has the {layout} layout. Read it as {right}.")
        if layout == "0.1":
            upgraded = _v0_1.upgrade(decoder.decode(decoder.root, _v0_1.ETDump))
            assert isinstance(upgraded, kind)
            return upgraded
        return decoder.decode(decoder.root, kind)
