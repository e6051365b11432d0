"""A document as one offline page, in light and dark. The templates and scripts are in web/."""

import base64
import gzip
import hashlib
import json
import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from etprof._base.console import printable
from etprof._document.blocks import Cell, Column, Document

_WEB = Path(__file__).with_name("web")
_ASSETS = ("blocks.css", "state.js", "numbers.js", "choice.js", "linked.js", "table.js")
_CHART_ASSETS = (
    "vendor/uplot/LICENSE",
    "vendor/uplot/uPlot.min.css",
    "vendor/uplot/uPlot.iife.min.js",
    "plot.js",
    "chart.js",
    "tracks.js",
)
#: Longer content is gzipped, and the page's script unpacks it.
_PACK_ABOVE = 1_000_000

_AMOUNT = re.compile(r"\d[\d.,]* (?:[nµm]?s|[KMG]iB|dB|tok/s)\b")
_CODE = re.compile(r"`([^`]+)`")
#: A name may wrap after punctuation that is no part of a number, and between capitalised words.
_BREAK = re.compile(
    r"(?<=[_/])(?=\w)|(?<=::)|(?<=[.,])(?=[^\W\d]\w\w)|(?<=[a-z]{3})(?=[A-Z][a-z]{2})"
)
#: A longer word is no real one, and must not widen its table.
_LONG_WORD = re.compile(r"(\S{22})(?=\S{4})")


def render(document: Document) -> str:
    body = _environment().get_template("blocks.html").render(blocks=document.blocks, ids=count())
    has_charts = 'class="plot"' in body
    files = [*_ASSETS, *(_CHART_ASSETS if has_charts else ()), "start.js"]
    style, script, licences = (
        "\n".join((_WEB / name).read_text("utf-8") for name in files if name.endswith(suffix))
        for suffix in (".css", ".js", "LICENSE")
    )
    packed = (
        gzip.compress(body.encode(errors="replace"), 4, mtime=0) if len(body) > _PACK_ABOVE else b""
    )
    return (
        _environment()
        .get_template("shell.html")
        .render(
            title=document.title,
            body=Markup("" if packed else body),
            packed=Markup(base64.b64encode(packed).decode()),
            licences=Markup(licences),
            style=Markup(style),
            script=Markup(script),
            script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        )
    )


def _sentence(text: str) -> Markup:
    pieces = enumerate(_CODE.split(printable(text)))
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in pieces)


def _headline(text: str) -> Markup:
    """Large type wraps often, and must not part a number from its unit."""
    return Markup(_AMOUNT.sub(r'<span class="amount">\g<0></span>', str(_sentence(text))))


def _name(text: str) -> Markup:
    """Text that a narrow column can wrap without breaking a word."""
    text = printable(text)
    if len(text) <= 12:
        return escape(text)
    pieces = (short for piece in _BREAK.split(text) for short in _LONG_WORD.split(piece))
    return Markup("<wbr>").join(filter(None, pieces))


def _error_bars(columns: Sequence[Column], cells: Sequence[Sequence[Cell]]) -> list[list[str]]:
    """For each cell, the style that places its interval in its column's range; or else ""."""
    styles = [[""] * len(columns) for _ in cells]
    for n, column in enumerate(columns):
        origin = {} if column.origin is None else {"origin": column.origin}
        bars = {
            at: vars(row[n].interval) | origin for at, row in enumerate(cells) if row[n].interval
        }
        finite = [value for bar in bars.values() for value in bar.values() if math.isfinite(value)]
        least, most = min(finite, default=0), max(finite, default=0)
        for at, bar in bars.items():
            places = {
                name: (min(max(value, least), most) - least) / (most - least)
                if most > least
                else 0.5
                for name, value in bar.items()
            }
            styles[at][n] = "; ".join(f"--{name}: {place:.1%}" for name, place in places.items())
    return styles


def _to_json(value: object, **_: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=vars)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_WEB),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_function"] = _to_json
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters |= {
        "next": next,
        "sentence": _sentence,
        "headline": _headline,
        "name": _name,
    }
    environment.globals["error_bars"] = _error_bars
    return environment
