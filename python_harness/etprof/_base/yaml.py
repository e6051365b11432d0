"""Reading the YAML files that people type into validated objects."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from etprof._base.errors import EtprofError
from etprof._base.files import read_bytes

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_VALUES = 200_000

# Text pasted from a web page has them: in the indentation, after a dash, or around a key's colon.
_NO_BREAK_SPACE_AS_LAYOUT = re.compile(rb"^[ -]*(\w+:?)?\xc2\xa0", re.MULTILINE)

#: A number that prints as it was typed.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.(0|[0-9]{0,3}[1-9]))?")

Model = TypeVar("Model", bound=BaseModel)


def load_yaml(path: Path, what: str, model: type[Model]) -> Model:
    """Parse a `what` (such as "suite") and validate it as `model`."""
    data = read_bytes(path, what, MAX_BYTES)
    if pasted := _NO_BREAK_SPACE_AS_LAYOUT.search(data):
        line = data.count(b"\n", 0, pasted.end()) + 1
        raise EtprofError(
            f"{path}, line {line}: holds a no-break space, which YAML does not take for a space. "
            "Replace it with an ordinary one."
        )
    try:
        loader = yaml.SafeLoader(data)
        root = loader.get_single_node()
        if root is None:
            raise EtprofError(f"{path}: the {what} is empty. Check that it is the right file.")
        for node in _checked_nodes(path, root):
            if not model.model_config.get("strict"):  # A strict model takes no text for a number.
                _keep_as_typed(node)
        typed = loader.construct_document(root)
        validated = model.model_validate(typed)
        _check_whole_numbers(path, typed, validated)
        return validated
    except RecursionError:
        raise _too_deep(path) from None
    except yaml.MarkedYAMLError as error:
        place = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise EtprofError(
            f"{path}{place}: not valid YAML: {error.problem}. "
            "Indent with spaces, and quote values that hold ':' or '#'."
        ) from None
    except yaml.YAMLError:
        raise EtprofError(f"{path}: the {what} is not text. Save it as UTF-8 YAML.") from None
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors()[:5])
        raise EtprofError(f"{path}: not a valid {what}: {problems}.") from None
    except ValueError as error:  # such as the date 2026-13-01
        raise EtprofError(f"{path}: not valid YAML: {error}. Quote that value.") from None


def _keep_as_typed(node: yaml.Node) -> None:
    """YAML reads 010 as 8 and 1.10 as 1.1. As text, they are read by the type of their field."""
    is_number = node.tag.endswith((":int", ":float")) and isinstance(node.value, str)
    if is_number and not _PLAIN_NUMBER.fullmatch(node.value):
        node.tag = "tag:yaml.org,2002:str"


def _check_whole_numbers(path: Path, typed: object, validated: object, key: object = "") -> None:
    """Refuse 1.000 where a whole number belongs, since many people write a thousand so."""
    if isinstance(validated, BaseModel):
        validated = vars(validated)
    if isinstance(typed, dict) and isinstance(validated, dict):
        for name in typed.keys() & validated.keys():
            _check_whole_numbers(path, typed[name], validated[name], name)
    elif isinstance(typed, list) and isinstance(validated, list):
        for pair in zip(typed, validated, strict=False):
            _check_whole_numbers(path, *pair, key)
    elif isinstance(typed, str) and isinstance(validated, int) and typed.endswith(".000"):
        raise EtprofError(
            f"{path}: `{key}: {typed}` could mean {validated} or {validated * 1000}. "
            "Write the one that you mean."
        )


def _checked_nodes(path: Path, root: yaml.Node) -> Iterator[yaml.Node]:
    """Refuses repeated keys, which YAML would drop silently, and runaway aliases."""
    pending = [(root, 1)]
    for _ in range(MAX_VALUES):
        if not pending:
            return
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise _too_deep(path)
        yield node
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in seen:
                        raise EtprofError(
                            f"{path}, line {key.start_mark.line + 1}: "
                            f"the key {key.value!r} is repeated. Keep one."
                        )
                    seen.add(key.value)
                pending += [(key, depth + 1), (value, depth + 1)]
    raise EtprofError(f"{path}: holds more than {MAX_VALUES:,} values. Split it.")


def _too_deep(path: Path) -> EtprofError:
    return EtprofError(f"{path}: nested more than {MAX_DEPTH} levels deep. Flatten it.")


def _describe(problem: Any) -> str:
    place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
    cause = {
        "extra_forbidden": "unknown key; check its spelling and letter case",
        "missing": "missing; add it",
        "model_type": "expected 'key: value' lines",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{place.lstrip('.')}: {cause}" if place else cause
