"""A document in the format that the user chose."""

from importlib import import_module

from etprof._document.blocks import Document

# Imported on demand: a page's templates would slow the start of every command.
_RENDERERS = {"table": "terminal", "markdown": "markdown", "html": "webpage"}


def render(document: Document, form: str = "table") -> bytes:
    """`form` is table, markdown or html. The result is UTF-8."""
    text: str = import_module(f"etprof._document.{_RENDERERS[form]}").render(document)
    return text.encode(errors="replace")
