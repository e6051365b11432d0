"""Removes gzip, the size prefix and the trailer, and says what a file is if it is no trace."""

import io
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass

from etprof._base.filetypes import HEAD_BYTES, FileType, sniff
from etprof._trace import limits
from etprof._trace.limits import Refused

TRAILER_MAGIC = b"ETPF"
IDENTIFIER = b"ED00"
#: Both of etprof's recorders put these after the identifier, where ExecuTorch puts its root table.
_OUR_VTABLES = struct.pack("<14H", 8, 8, 0, 4, 12, 12, 4, 0, 0, 8, 6, 8, 4, 0)
_SMALL_BYTES = 1 << 18
_ADVICE = {
    FileType.MODEL: "`profile` it, or give it to `report --model`.",
    FileType.BUNDLE: "`profile` it, or give it to `report --model`.",
    FileType.WEIGHTS: "Give the .etdump file.",
    FileType.ZIP: "`report --etrecord` takes those.",
}
_COPY_AGAIN = "Copy it again as binary: use `adb pull` or `adb exec-out`, not `adb shell cat`."


@dataclass(frozen=True)
class Container:
    #: The FlatBuffer, without its size prefix.
    buffer: memoryview
    #: What follows it: nothing, padding or the trailer.
    rest: memoryview


def unwrap(stored: bytes | memoryview) -> Container:
    data = memoryview(stored)
    if _type_of(data) is FileType.GZIP:
        data = memoryview(_gunzip(data))
    if _type_of(data) is not FileType.TRACE:
        raise Refused(_what_it_is(bytes(data[:256])))
    if data[4:8] == IDENTIFIER:
        # There is no size prefix to check, but a whole FlatBuffer has an even size.
        if len(data) % 2 == 1 or bytes(data[: 1 << 20]).count(b"\r\n") > 1:
            _check_line_ends(bytes(data))
        return Container(data, data[:0])
    end = 4 + int.from_bytes(data[:4], "little")
    if end > len(data):
        raise Refused(
            f"the trace is cut short: it has {len(data):,} of {end:,} bytes. "
            "Wait until it is written, then copy it again."
        )
    rest = data[end:]
    if rest and rest[:4] != TRAILER_MAGIC:
        _check_line_ends(bytes(data))
    refuse_another_trace(rest)
    if data[12:40] == _OUR_VTABLES and rest[:1] != TRAILER_MAGIC[:1]:
        raise Refused(
            "the trace is cut short: etprof wrote it, and its trailer is missing. "
            "Wait until it is written, then copy it again."
        )
    return Container(data[4:end], rest)


def refuse_another_trace(rest: memoryview) -> None:
    if _type_of(rest) is FileType.TRACE:
        raise Refused("holds several traces, one after another. Give each as a file of its own.")


def _type_of(data: bytes | memoryview) -> FileType:
    return sniff(bytes(data[:HEAD_BYTES]))


def _check_line_ends(data: bytes) -> None:
    # Shifted bytes can still parse, and would then give wrong numbers.
    if 0 < data.count(b"\n") == data.count(b"\r\n"):
        raise Refused(f"its line ends were converted, as if it were text. {_COPY_AGAIN}")


def _gunzip(data: memoryview) -> bytes:
    # For a small upload, a GzipFile would cost more than the unpacking.
    if len(data) <= _SMALL_BYTES:
        with suppress(zlib.error):
            unpacker = zlib.decompressobj(wbits=31)
            whole = unpacker.decompress(data, _SMALL_BYTES)
            if unpacker.eof and not unpacker.unused_data:
                return whole
    return _gunzip_within_limits(data)


def _gunzip_within_limits(data: memoryview) -> bytes:
    import gzip

    limit = min(limits.MAX_BYTES, max(limits.GUNZIP_FLOOR, limits.MAX_GUNZIP_RATIO * len(data)))
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            head = stream.read(256)
            if _type_of(head) is not FileType.TRACE:
                return head
            unpacked.write(head)
            claimed = int.from_bytes(head[:4], "little")
            while max(claimed, unpacked.tell()) <= limits.MAX_BYTES and unpacked.tell() <= limit:
                if not unpacked.write(stream.read(1 << 22)):
                    return unpacked.getvalue()
    except (EOFError, OSError, zlib.error):
        raise Refused("its gzip stream is cut short or damaged. Copy it again.") from None
    raise Refused(
        f"unpacks to more than the limit: {limits.MAX_BYTES:,} bytes, or "
        f"{limits.MAX_GUNZIP_RATIO} times its size. Capture fewer runs in a file."
    )


def _what_it_is(head: bytes) -> str:
    if not head:
        return "the file is empty. Check that profiling was on and that the trace was written."
    if (found := sniff(head)) in _ADVICE:
        return f"this is {found.value}, not a trace. {_ADVICE[found]}"
    if found is FileType.GZIP:
        return "it was gzipped twice. Unpack it once with gunzip."
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "it was saved as UTF-16 text, which PowerShell's `>` does. Copy it with `adb pull`."
    if IDENTIFIER in head:
        return f"its first bytes were altered, as if it were text. {_COPY_AGAIN}"
    text = head.decode("utf-8-sig", errors="ignore").strip()
    if text and "".join(text.split()).isprintable():
        return (
            f"this is text, not a trace: {text.splitlines()[0][:80]!r}. "
            "If that is an error message, fix its cause and copy the trace again."
        )
    if len(head) < HEAD_BYTES:
        return f"the trace is cut short: it has only {len(head)} bytes. Copy it again."
    return "not an ETDump trace: it lacks the identifier ED00. Check that it is the right file."
