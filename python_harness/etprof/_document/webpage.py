"""A document as one offline page, in light and dark. The templates and scripts are in web/."""

import base64
import gzip
import hashlib
import json
from functools import cache
from itertools import count
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from etprof._base.console import printable
from etprof._document.blocks import Document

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
    environment.filters["next"] = next
    return environment
