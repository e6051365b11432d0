"""A document in the format that the user chose."""

import json
import math
from importlib import import_module

from etprof._document.blocks import Document

# Imported on demand: a page's templates would slow the start of every command.
_RENDERERS = {"table": "terminal", "markdown": "markdown", "html": "webpage"}


def render(document: Document, form: str = "table") -> bytes:
    """`form` is table, markdown or html. The result is UTF-8."""
    text: str = import_module(f"etprof._document.{_RENDERERS[form]}").render(document)
    return text.encode(errors="replace")


def json_bytes(content: object) -> bytes:
    """A result as JSON. Infinity and NaN become null, since strict readers refuse them."""
    return f"{json.dumps(_finite(content), indent=2)}\n".encode()


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
