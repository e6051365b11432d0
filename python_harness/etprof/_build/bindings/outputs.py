"""The list of generated files, and keeping them up to date."""

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2

from etprof._base.files import read_bytes, write_atomically
from etprof._base.project import IS_CHECKOUT
from etprof._build.bindings import remote_keys, trailer
from etprof._build.bindings.jni import jni_context

_WIDTH = 100
_LARGEST_OUTPUT = 16 << 20
_LIBRARY = "android/library/src/generated"
_CORE = "android/core/src/generated/java/dev/etprof/internal"


@dataclass(frozen=True)
class Output:
    """`template` rendered with what `context` makes of `schema`. Paths are from the root."""

    path: str
    template: str
    schema: str
    context: Callable[[Path], Mapping[str, object]]


def _jni(path: str, template: str) -> Output:
    return Output(path, template, "schemas/jni.yaml", jni_context)


def _trailer(path: str, template: str) -> Output:
    return Output(path, template, trailer.SCHEMA, trailer.trailer_context)


#: An installed package has neither folder among its sources.
_IN_CHECKOUT = [
    _trailer("python_harness/etprof/_trace/facts.py", "trailer.py.j2"),
    _trailer("docs/trace-format.md", "trace-format.md.j2"),
]

OUTPUTS = [
    *(_IN_CHECKOUT if IS_CHECKOUT else []),
    _trailer("cpp/generated/trailer_keys.h", "trailer.h.j2"),
    _trailer(f"{_CORE}/TrailerKeys.java", "trailer.java.j2"),
    _jni(f"{_LIBRARY}/java/org/pytorch/executorch/NativeBindings.java", "bindings.java.j2"),
    _jni(f"{_LIBRARY}/consumer-rules.pro", "consumer-rules.pro.j2"),
    _jni("jni/generated/bindings.h", "bindings.h.j2"),
    _jni("jni/generated/bindings.cpp", "bindings.cpp.j2"),
    Output(
        f"{_CORE}/remote/RemoteKey.java",
        "remote_key.java.j2",
        remote_keys.SCHEMA,
        remote_keys.remote_keys_context,
    ),
]


def render(output: Output, root: Path) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(listed=_listed, commented=_commented)
    return environment.get_template(output.template).render(
        notice=f"Generated from {output.schema} by `python harness generate`. Do not edit.",
        **output.context(root / output.schema),
    )


def find_stale(root: Path) -> dict[str, str]:
    """Return the right content of each generated file that is missing or differs, by path."""
    rendered = {output.path: render(output, root) for output in OUTPUTS}
    return {path: text for path, text in rendered.items() if not _holds(root / path, text)}


def regenerate(root: Path) -> list[str]:
    """Write the stale files, if all the schemas are valid. The others keep their times."""
    stale = find_stale(root)
    for path, text in stale.items():
        write_atomically(root / path, text)
    return list(stale)


def _holds(path: Path, text: str) -> bool:
    if not path.exists():
        return False
    content = read_bytes(path, "generated file", _LARGEST_OUTPUT)
    return content.replace(b"\r\n", b"\n") == text.encode()


def _listed(items: list[str], indent: int) -> str:
    """Join parameters: on one line if they are short, else one to a line."""
    if len(line := ", ".join(items)) <= _WIDTH // 3:
        return line
    return ",".join("\n" + " " * indent + item for item in items)


def _commented(text: str, prefix: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=prefix, subsequent_indent=prefix)
