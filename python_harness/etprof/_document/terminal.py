"""A document as text for a terminal. Control characters in it cannot steer the terminal."""

import shutil
import textwrap
from collections.abc import Sequence

from etprof._base.console import printable
from etprof._document import blocks
from etprof._document.blocks import Block, Document

#: Sentences wrap at this many columns. Tables use more, if the terminal or COLUMNS has more.
WIDTH = 100
#: How many rows a ranked list shows, unless told otherwise.
DEFAULT_TOP = 10
#: A table that is piped has no screen to fit, so its names stay whole.
_PIPED_WIDTH = 400
_GAP = "  "
_MAX_NAME = 160
_BELOW = " " * 8
_SENTENCES = (blocks.Heading, blocks.Paragraph, blocks.Note, blocks.Figures, blocks.Command)


def render(document: Document) -> str:
    return "\n".join(_stack(document.blocks, spaced=True)) + "\n"


def _stack(content: Sequence[Block], spaced: bool) -> list[str]:
    """Sentences follow each other closely. So does all in a panel, but for its second table."""
    lines: list[str] = []
    before: Block | None = None
    for block in content:
        if not (own := _lines(block)):
            continue
        if spaced:
            close = isinstance(before, _SENTENCES) and isinstance(block, _SENTENCES[1:])
            close |= isinstance(before, blocks.Heading) and isinstance(block, blocks.Verdict)
        else:
            close = not isinstance(block, blocks.Panel | blocks.Choice)
            close &= not (isinstance(before, blocks.Table) and isinstance(block, blocks.Table))
        lines += own if close or not lines else ["", *own]
        before = block
    return lines


def _lines(block: Block) -> list[str]:
    match block:
        case blocks.Heading(text) | blocks.Paragraph(text):
            return paragraph(text, rest="  ")
        case blocks.Command(text):
            return [f"  {printable(text)}"]
        case blocks.Note(text):
            return paragraph(f"Note: {text}", rest="  ")
        case blocks.Verdict(text, _, details):
            return [line for each in (text, *details) for line in paragraph(each, rest="  ")]
        case blocks.Figures(items):
            texts = (f"{i.label}: {', '.join(filter(None, [i.value, i.detail]))}" for i in items)
            return [line for text in texts for line in paragraph(text, rest="  ")]
        case blocks.Findings(items):
            return [line for n, item in enumerate(items, 1) for line in _advice(n, item)]
        case blocks.Table():
            return _table(block.cut()) if block.rows else []
        case blocks.Panel(title, content):
            inner = _stack(content, spaced=False)
            return inner and [*paragraph(title, rest="  "), *inner]
        case blocks.Choice(options=options):
            return _stack([blocks.Panel(o.title, o.blocks) for o in options], spaced=True)
        case blocks.Beside(content) | blocks.Linked(content):
            return _stack(content, spaced=True)
        case blocks.Chart() | blocks.Timeline():
            return []


def _advice(number: int, advice: blocks.Advice) -> list[str]:
    return [
        *paragraph(f"{advice.saving}: {advice.sentence}", f"{number:2}. ", "    "),
        *paragraph(advice.evidence, "    ", "    "),
        *paragraph(advice.change, "    Try: ", "    "),
    ]


def _table(block: blocks.Table) -> list[str]:
    columns, cells = block.filled()
    main = next((n for n, column in enumerate(columns) if column.text), 0)
    texts = [[cell.text for cell in row] for row in cells]
    for row, each in zip(block.rows, texts, strict=True):
        each[main] = "  " * row.depth + each[main]
    heading, *rows = _aligned(
        [c.title for c in columns], texts, [c.title for c in columns if c.text]
    )
    lines = [heading]
    for row, line in zip(block.rows, rows, strict=True):
        joined = _GAP.join(row.below)
        below = [joined] if len(_BELOW + joined) <= WIDTH else row.below
        lines += [line, *(shorten(_BELOW + text) for text in below if text)]
    return lines


def _aligned(
    header: Sequence[str], rows: Sequence[Sequence[str]], text: Sequence[str]
) -> list[str]:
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
    room = max(WIDTH, shutil.get_terminal_size(fallback=(_PIPED_WIDTH, 0)).columns)
    for index in flexible:
        widths[index] = min(widths[index], room)
    for _ in range(sum(widths) + len(_GAP) * (len(columns) - 1) - room):
        widest = max(flexible, key=widths.__getitem__, default=None)
        if widest is not None and widths[widest] > 8:
            widths[widest] -= 1
    padded = [
        [_pad(shorten(cell, width), width, is_text) for cell in cells]
        for (is_text, cells), width in zip(columns, widths, strict=True)
    ]
    return [shorten(_GAP.join(cells).rstrip(), room) for cells in zip(*padded, strict=True)]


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
    if text.replace("µ", "").isascii():  # Most reports then start without importing rich.
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
