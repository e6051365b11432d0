"""A document as Markdown, in which no name can become a link, a tag or an @mention."""

import re
from collections.abc import Iterable, Sequence

from etprof._base.console import printable
from etprof._document import blocks
from etprof._document.blocks import Block, Document

_NUMBER = r"[-+<×÷]?\d[\d,]*(\.\d+)?[%×]?"
_WORD = r"[^\W_]+(['/-][A-Za-z]+)*"
_DATE_OR_TIME = r"\d{4}-\d\d-\d\d|\d\d:\d\d"
_PLAIN = re.compile(rf"\(?({_NUMBER}|{_WORD}|{_DATE_OR_TIME})?\)?[.,:;]?")
#: The sentence's own punctuation after a word, which is no part of a name.
_ENDING = re.compile(r"(?<=[^.,:;])[.,:;]$")
#: Code in backticks, with the punctuation after it; or else a word.
_PIECE = re.compile(r"(?:^| )(?:`([^`]+)`([.,:;]?)(?= |$)|([^ ]*))")


def render(document: Document) -> str:
    return "\n\n".join(_all(document.blocks)) + "\n"


def _all(content: Sequence[Block]) -> list[str]:
    return [text for block in content for text in _pieces(block) if text]


def _pieces(block: Block) -> list[str]:
    match block:
        case blocks.Heading(text):
            return [f"## {_plain(text)}"]
        case blocks.Paragraph(text, tone):
            return [f"**{_plain(text)}**" if text and tone in ("good", "bad") else _plain(text)]
        case blocks.Command(text):
            fence = "``" + _fence(text)
            return [f"{fence}sh\n{printable(text)}\n{fence}"]
        case blocks.Note(text):
            return [f"> {_plain(text)}"]
        case blocks.Verdict(text, _, details):
            return [f"### {_plain(text)}", *map(_plain, details)]
        case blocks.Figures(items):
            lines = (
                f"- {_plain(i.label)}: **{_plain(i.value)}** {_plain(i.detail)}" for i in items
            )
            return ["\n".join(map(str.rstrip, lines))]
        case blocks.Findings(items):
            return [
                f"{number}. **{_plain(f'{item.saving}: {item.sentence}')}** "
                f"{_plain(item.evidence)} Try: {_plain(item.change)}"
                for number, item in enumerate(items, 1)
            ]
        case blocks.Table():
            return [_table(block.cut())] if block.rows else []
        case blocks.Panel(title, content):
            inner = _all(content)
            return [f"#### {_plain(title)}", *inner] if inner and title else inner
        case blocks.Choice(options=options):
            return _all([blocks.Panel(option.title, option.blocks) for option in options])
        case blocks.Beside(content) | blocks.Linked(content):
            return _all(content)
        case blocks.Chart() | blocks.Timeline():
            return []


def _table(table: blocks.Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    columns, cells = table.filled()
    main = next((n for n, column in enumerate(columns) if column.text), 0)
    lines = [
        line(_cell(column.title) for column in columns),
        line("---" if column.text else "---:" for column in columns),
    ]
    for row, filled in zip(table.rows, cells, strict=True):
        texts = [_cell(cell.text) for cell in filled]
        texts[main] = "&emsp;" * row.depth + "<br>".join([texts[main], *map(_cell, row.below)])
        lines.append(line(texts))
    return "\n".join(lines)


def _cell(text: str) -> str:
    if text == "-" or ("`" not in text and _plain(text) == text):
        return text
    # A table splits at a bar before code spans are read, unless a backslash comes right before.
    return re.sub(r"(\\*)\|", r"\1\1\\|", _code(text))


def _plain(sentence: str) -> str:
    """Each word that Markdown could take for more than text becomes code."""
    words = []
    for code, ending, word in _PIECE.findall(printable(sentence).strip()):
        if not (code or _PLAIN.fullmatch(word)):
            code = _ENDING.sub("", word)
            ending = word[len(code) :]
        words.append(_code(code) + ending if code else word)
    return " ".join(words)


def _code(text: str) -> str:
    text = printable(text)
    fence = _fence(text)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _fence(text: str) -> str:
    """More backticks than `text` has in a row."""
    return "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
