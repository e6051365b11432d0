"""Every decision behind the generated JNI files. The templates only lay the results out."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from etprof._base.project import VERSION
from etprof._build.bindings.interface import ConstantGroup, Interface, NativeMethod, read_interface
from etprof._build.bindings.names import cpp_constant, snake_case
from etprof._build.bindings.types import TYPES, VOID, Type


@dataclass(frozen=True)
class JavaMethod:
    """A `native` declaration, behind a wrapper that encodes and decodes if it carries text."""

    doc: str
    name: str
    returns: Type
    parameters: list[str]
    native_name: str
    native_parameters: list[str]
    arguments: list[str]


@dataclass(frozen=True)
class CppFunction:
    """A prototype for hand-written C++, and the entry that JNI calls it through."""

    doc: str
    name: str
    returns: Type
    parameters: list[str]
    entry_parameters: list[str]
    arguments: list[str]
    java_name: str
    descriptor: str


@dataclass(frozen=True)
class Constant:
    java_name: str
    cpp_name: str
    value: int
    equals: str | None


def jni_context(schema: Path) -> dict[str, object]:
    """Read the interface, and return what the JNI templates need."""
    interface = read_interface(schema)
    package, _, class_name = interface.java_class.rpartition(".")
    java = [_java_method(name, method) for name, method in interface.methods.items()]
    return {
        "build": build_id(interface),
        "package": package,
        "class_name": class_name,
        "class_path": interface.java_class.replace(".", "/"),
        "headers": sorted({group.header for group in interface.constants if group.header}),
        "groups": [(group.doc, _constants(group)) for group in interface.constants],
        "methods": java,
        "functions": list(map(_cpp_function, java, interface.methods.values())),
    }


def build_id(interface: Interface) -> str:
    """Changes with the version and with anything that the two sides share, but not with docs."""
    shared = interface.model_dump_json(
        exclude={"constants": {"__all__": {"doc"}}, "methods": {"__all__": {"doc"}}}
    )
    return f"{VERSION}+{hashlib.sha256(shared.encode()).hexdigest()[:12]}"


def _constants(group: ConstantGroup) -> list[Constant]:
    return [
        Constant(name, cpp_constant(name), c.value, c.equals and f"::{group.scope}::{c.equals}")
        for name, c in group.values.items()
    ]


def _java_method(name: str, method: NativeMethod) -> JavaMethod:
    parameters = {key: TYPES[type_name] for key, type_name in method.parameters.items()}
    returns = TYPES[method.returns] if method.returns else VOID
    has_text = any(type_.is_text for type_ in [returns, *parameters.values()])
    return JavaMethod(
        doc=method.doc,
        name=name,
        returns=returns,
        parameters=[f"{type_.java} {key}" for key, type_ in parameters.items()],
        native_name=f"{name}Utf8" if has_text else name,
        native_parameters=[f"{type_.java_native} {key}" for key, type_ in parameters.items()],
        arguments=[f"Utf8.encode({key})" if t.is_text else key for key, t in parameters.items()],
    )


def _cpp_function(java: JavaMethod, method: NativeMethod) -> CppFunction:
    parameters = {snake_case(key): TYPES[name] for key, name in method.parameters.items()}
    declared = [
        f"const {t.cpp}& {k}" if t.is_text else f"{t.cpp} {k}" for k, t in parameters.items()
    ]
    passed = [f"jni::{t.to_cpp}(env, {k})" if t.is_text else k for k, t in parameters.items()]
    descriptors = "".join(type_.descriptor for type_ in parameters.values())
    return CppFunction(
        doc=method.doc,
        name=snake_case(java.name),
        returns=java.returns,
        parameters=["JNIEnv* env", *declared],
        entry_parameters=[
            "JNIEnv* env",
            "jclass",
            *(f"{t.jni} {k}" for k, t in parameters.items()),
        ],
        arguments=["env", *passed],
        java_name=java.native_name,
        descriptor=f"({descriptors}){java.returns.descriptor}",
    )
