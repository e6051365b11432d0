"""The shell of every HTML page: one offline file, in light and dark, in which text stays text."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from etprof._console import printable

_WEB = Path(__file__).with_name("web")


@dataclass(frozen=True)
class Cell:
    text: str
    #: What the column sorts by, if not the text.
    sort: float | None = None
    tone: Literal["", "good", "bad", "muted"] = ""


def page(title: str, *parts: Markup, assets: Sequence[str] = (), data: object = None) -> str:
    """`assets` are further .css, .js and LICENSE files in web/. Scripts find `data` in `#data`."""
    files = ["page.css", "page.js", *assets]
    style, script, licences = (
        "\n".join((_WEB / name).read_text("utf-8") for name in files if name.endswith(suffix))
        for suffix in (".css", ".js", "LICENSE")
    )
    # With no "<" in it, nothing in the data can end its element.
    payload = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return str(
        template(
            "page.html",
            title=title,
            parts=parts,
            licences=Markup(licences),
            style=Markup(style),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            data=Markup(payload),
        )
    )


def card(heading: str, *parts: Markup) -> Markup:
    return _part("card", heading, parts)


def paragraph(text: str) -> Markup:
    return _part("paragraph", text)


def tiles(figures: Sequence[tuple[str, str, str]]) -> Markup:
    """Headline figures, each a label, a value and a line of detail."""
    return _part("tiles", figures)


def table(
    header: Sequence[str], rows: Sequence[Sequence[str | Cell]], text: Sequence[str]
) -> Markup:
    """A table that sorts on a click. Columns named in `text` are aligned left."""
    cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return _part("table", header, cells, text)


def template(name: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(name).render(**values))


def _part(name: str, *arguments: object) -> Markup:
    return Markup(getattr(_environment().get_template("parts.html").module, name)(*arguments))


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(_WEB),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
