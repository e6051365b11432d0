"""A trace's trailer, as schemas/trailer.yaml declares it for its writers, reader and manual."""

import json
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator

from etprof._base.yaml import load_yaml

SCHEMA = "schemas/trailer.yaml"

_Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class _Type(NamedTuple):
    python: str
    cpp: str
    empty: object


_TYPES = {
    "text": _Type("str", "std::string", ""),
    "integer": _Type("int", "int64_t", 0),
    "number": _Type("float", "double", 0.0),
    "boolean": _Type("bool", "bool", False),
    "integers": _Type("tuple[int, ...]", "std::vector<int64_t>", ()),
    "shapes": _Type("Shapes | None", "Shapes", None),
    "labels": _Type("Mapping[str, str]", "Labels", {}),
    "counts": _Type("Mapping[str, int]", "std::map<std::string, int64_t>", {}),
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Key(_Strict):
    type: str = "integer"
    default: int | float | str | None = None
    choices: tuple[str, ...] = ()
    java_only: bool = False
    doc: str

    @property
    def spelled(self) -> _Type:
        of_list = _Type(f"tuple[{self.type}, ...]", f"std::vector<{self.type}>", ())
        return _TYPES.get(self.type, of_list)

    @property
    def python_default(self) -> str:
        value = self.spelled.empty if self.default is None else self.default
        if value == {}:
            return "field(default_factory=dict)"
        return json.dumps(value) if isinstance(value, str) else repr(value)

    @property
    def cpp_default(self) -> str:
        return "" if self.default is None else json.dumps(self.default)


class _List(_Strict):
    doc: str
    java_only: bool = False
    keys: dict[_Name, _Key]


class _Schema(_Strict):
    version: int
    histogram_bits: int
    limits: dict[_Name, int]
    journal: dict[_Name, int] = {}
    capture: dict[_Name, _Key]
    runs: dict[_Name, _Key]
    lists: dict[str, _List]

    @model_validator(mode="after")
    def _check_types(self) -> "_Schema":
        places = [(self.runs, ["integer"]), (self.capture, [*_TYPES, *self.lists])]
        places += [(each.keys, [*_TYPES]) for each in self.lists.values()]
        for keys, allowed in places:
            for name, key in keys.items():
                if key.type not in allowed:
                    raise ValueError(f"{name} has the type {key.type}; give {', '.join(allowed)}")
        return self


def trailer_context(path: Path) -> dict[str, object]:
    schema = load_yaml(path, "trailer's definition", _Schema)
    capture = _List(doc="What etprof's trailer says about the whole file", keys=schema.capture)
    objects = {**schema.lists, "Capture": capture}
    cpp_objects = {
        name: _List(doc=each.doc, keys={k: v for k, v in each.keys.items() if not v.java_only})
        for name, each in objects.items()
        if not each.java_only
    }
    return {
        **dict(schema),
        "objects": objects,
        "choices": _choices(objects),
        "cpp_objects": cpp_objects,
        "cpp_choices": _choices(cpp_objects),
    }


def _choices(objects: dict[str, _List]) -> dict[str, tuple[str, ...]]:
    keys = {name: key for each in objects.values() for name, key in each.keys.items()}
    return {name: key.choices for name, key in keys.items() if key.choices}
