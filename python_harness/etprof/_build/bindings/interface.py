"""schemas/jni.yaml as validated objects."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from etprof._base.yaml import load_yaml
from etprof._build.bindings import names
from etprof._build.bindings.types import TYPES


def _check_type(name: str) -> str:
    if name not in TYPES:
        raise ValueError(f"unknown type {name!r}; use one of {', '.join(TYPES)}")
    return name


def _check_doc(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; say what it is for")
    for mark in ("*/", "\\"):
        if mark in text:
            raise ValueError(f"holds '{mark}', which would break a comment; remove it")
    return " ".join(text.split())


def _matching(pattern: str, example: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not valid here; write it like {example!r}")
        return text

    return check


Doc = Annotated[str, AfterValidator(_check_doc)]
TypeName = Annotated[str, AfterValidator(_check_type)]
MemberName = Annotated[str, AfterValidator(names.check_member)]
ConstantName = Annotated[str, AfterValidator(names.check_constant)]
CppName = Annotated[str, AfterValidator(_matching(r"(?!\d)\w+(::(?!\d)\w+)*", "etprof::LoadMode"))]
Header = Annotated[str, AfterValidator(_matching(r"[\w/.-]+", "etprof/model.h"))]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Constant(_Strict):
    value: int = Field(ge=-(2**31), lt=2**31)
    #: A C++ name, inside the group's scope, that the compiler checks the value against.
    equals: CppName | None = None

    @model_validator(mode="before")
    @classmethod
    def _allow_a_bare_number(cls, given: object) -> object:
        return given if isinstance(given, dict) else {"value": given}


class ConstantGroup(_Strict):
    doc: Doc
    header: Header | None = None
    scope: CppName | None = None
    values: dict[ConstantName, Constant] = Field(min_length=1)

    @model_validator(mode="after")
    def _equals_needs_a_scope(self) -> "ConstantGroup":
        if any(c.equals for c in self.values.values()) and not (self.header and self.scope):
            raise ValueError("'equals' needs the group's 'header' and 'scope'; add both")
        return self


class NativeMethod(_Strict):
    doc: Doc
    parameters: dict[MemberName, TypeName] = Field(default={}, max_length=32)
    returns: TypeName | None = None


class Interface(_Strict):
    version: Literal[1]
    java_class: Annotated[str, AfterValidator(names.check_java_class)]
    constants: list[ConstantGroup] = []
    methods: dict[MemberName, NativeMethod] = Field(min_length=1)

    @field_validator("constants")
    @classmethod
    def _names_are_distinct(cls, groups: list[ConstantGroup]) -> list[ConstantGroup]:
        for name, count in Counter(name for group in groups for name in group.values).items():
            if count > 1:
                raise ValueError(f"{name!r} is declared in {count} groups; keep one")
        return groups


def read_interface(path: Path) -> Interface:
    return load_yaml(path, "JNI interface", Interface)
