"""The Python script that makes a tuned model again."""

import os
from pathlib import Path

from etprof._pytorch.link import PACKAGE_FOLDER
from etprof._pytorch.recipe import Call, Recipe

_HEAD = '''\
"""Makes a model that `etprof tune` chose. Run it with the Python that has PyTorch."""

import sys
from pathlib import Path

# Borrows etprof from where it was. After `pip install --no-deps` of it here, these lines can go.
sys.path.insert(0, {package!r})
import etprof
del sys.path[0]

from etprof import rewrites

HERE = Path(__file__).resolve().parent
'''


def script_for(export: Path, recipe: Recipe, model: Path) -> str:
    """It lies beside the model, and finds the other files from there."""

    def place(path: str | Path) -> str:
        return f"HERE / {os.path.relpath(Path(path).resolve(), model.parent.resolve())!r}"

    def statement(call: Call) -> str:
        samples = [f"rewrites.read_inputs({place(sample)})" for sample in call.samples]
        arguments = ["program", *([_listed(samples)] if samples else [])]
        for name, value in call.options().items():
            text = _listed([*map(repr, value)]) if isinstance(value, list) else repr(value)
            arguments.append(f"{name}={text}")
        return f"program = rewrites.{call.name}({', '.join(arguments)})"

    lines = [
        _HEAD.format(package=str(PACKAGE_FOLDER)),
        f"program = rewrites.load({place(export)})",
        *map(statement, recipe),
        f"rewrites.lower(program, HERE / {model.name!r})",
    ]
    return "\n".join(lines) + "\n"


def _listed(items: list[str]) -> str:
    return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
