"""Text for a terminal of 100 columns. Whatever is given here stays text: it cannot steer it."""

import textwrap
from collections.abc import Sequence

from etprof._console import printable

WIDTH = 100
#: How many rows a ranked list shows, unless told otherwise.
DEFAULT_TOP = 10
_GAP = "  "
_MAX_NAME = 160


def table(header: Sequence[str], rows: Sequence[Sequence[str]], text: Sequence[str]) -> list[str]:
    """A heading line, then one line for each row.

    Columns named in `text` are aligned left, and shortened in the middle if the table is too wide.
    The others are aligned right. A column that is empty throughout is left out.
    """
    columns = [
        (title in text, [printable(cell) for cell in (title, *cells)])
        for title, *cells in zip(header, *rows, strict=True)
        if any(cells)
    ]
    widths = [max(map(_width, cells)) for _, cells in columns]
    flexible = [index for index, (is_text, _) in enumerate(columns) if is_text]
    for index in flexible:
        widths[index] = min(widths[index], WIDTH)
    for _ in range(sum(widths) + len(_GAP) * (len(columns) - 1) - WIDTH):
        widest = max(flexible, key=widths.__getitem__, default=None)
        if widest is not None and widths[widest] > 8:
            widths[widest] -= 1
    padded = [
        [_pad(shorten(cell, width), width, is_text) for cell in cells]
        for (is_text, cells), width in zip(columns, widths, strict=True)
    ]
    return [shorten(_GAP.join(cells).rstrip()) for cells in zip(*padded, strict=True)]


def paragraph(text: str, first: str = "", rest: str = "") -> list[str]:
    """Wrap `text`, with these prefixes on its first and its other lines."""
    text = printable(text)
    width = WIDTH
    while True:  # textwrap counts characters, and some take two columns
        lines = textwrap.wrap(
            text, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )
        if all(_width(line) <= WIDTH for line in lines):
            return lines
        width -= 10


def shorten(text: str, width: int = WIDTH) -> str:
    """Cut out the middle, since names tend to differ at their ends."""
    text = printable(text)
    keep = min(len(text), width)
    result = text if len(text) <= width else None
    while result is None or _width(result) > width:
        keep -= 1
        result = text[: (keep + 1) // 2] + "…" + text[len(text) - keep // 2 :]
    return result


def clip(text: str | None) -> str:
    """A name from a file, at a length that any report has room for."""
    return shorten(text or "", _MAX_NAME)


def _pad(text: str, width: int, left: bool) -> str:
    space = " " * (width - _width(text))
    return text + space if left else space + text


def _width(text: str) -> int:
    if text.isascii() or max(text) < "\u1100":
        return len(text)
    from unicodedata import east_asian_width

    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
