"""What surrounds the FlatBuffer: gzip, the size prefix and the trailer. And what is no trace."""

import io
import zlib
from dataclasses import dataclass

from etprof._filetypes import FileType, sniff
from etprof._trace import limits
from etprof._trace.limits import Refused

TRAILER_MAGIC = b"ETPF"
IDENTIFIER = b"ED00"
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


def unwrap(data: bytes) -> Container:
    if sniff(data) is FileType.GZIP:
        data = _gunzip(data)
    if not _is_trace(data):
        raise Refused(_what_it_is(data))
    view = memoryview(data)
    if data[4:8] == IDENTIFIER:
        # Nothing gives its size, but a whole FlatBuffer's is even.
        _check_line_ends(data, suspicious=len(data) % 2 == 1 or data.count(b"\r\n", 0, 1 << 20) > 1)
        return Container(view, view[:0])
    end = 4 + int.from_bytes(data[:4], "little")
    if end > len(data):
        raise Refused(
            f"the trace is cut short: it has {len(data):,} of {end:,} bytes. "
            "Wait until it is written, then copy it again."
        )
    _check_line_ends(data, suspicious=end < len(data) and not data.startswith(TRAILER_MAGIC, end))
    if _is_trace(data[end : end + 12]):
        raise Refused("holds several traces, one after another. Give each as a file of its own.")
    return Container(view[4:end], view[end:])


def _is_trace(head: bytes) -> bool:
    return sniff(head) is FileType.TRACE


def _check_line_ends(data: bytes, suspicious: bool) -> None:
    # Shifted bytes can still parse, and would then give wrong numbers.
    if suspicious and 0 < data.count(b"\n") == data.count(b"\r\n"):
        raise Refused(f"its line ends were converted, as if it were text. {_COPY_AGAIN}")


def _gunzip(data: bytes) -> bytes:
    import gzip

    limit = min(limits.MAX_BYTES, max(limits.GUNZIP_FLOOR, limits.MAX_GUNZIP_RATIO * len(data)))
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            head = stream.read(256)
            if not _is_trace(head):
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


def _what_it_is(data: bytes) -> str:
    head = data[:256]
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
            "If that is an error message, mend its cause and copy the trace again."
        )
    if len(data) < 12:
        return f"the trace is cut short: it has only {len(data)} bytes. Copy it again."
    return "not an ETDump trace: it lacks the identifier ED00. Check that it is the right file."
