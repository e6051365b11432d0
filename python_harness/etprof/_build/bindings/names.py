"""Which names are safe in both Java and C++, and how each language writes them."""

import re

_KEYWORDS = """
    abstract alignas alignof and and_eq asm assert auto bitand bitor bool boolean break byte case
    catch char class compl concept const const_cast constexpr continue decltype default delete do
    double dynamic_cast else enum errno explicit export extends extern false final finally float for
    friend goto if implements import inline instanceof int interface long mutable namespace native
    new noexcept not not_eq null nullptr operator or or_eq package private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast strictfp
    struct super switch synchronized template this thread_local throw throws transient true try
    typedef typeid typename union unsigned using virtual void volatile while xor xor_eq
"""
#: What the templates declare themselves, and what every Java class inherits.
_TAKEN = """
    env handshake failure BUILD CLASS_NAME
    clone equals finalize get_class hash_code notify notify_all to_string wait
"""


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def cpp_constant(name: str) -> str:
    return "k" + "".join(word.capitalize() for word in name.split("_"))


def check_member(name: str) -> str:
    """Return the name of a method or parameter, or raise ValueError."""
    if not re.fullmatch("[a-z][a-zA-Z0-9]*", name):
        raise ValueError(f"{name!r} is not lowerCamelCase; write it like 'loadModel'")
    if name.endswith("Utf8"):
        raise ValueError(f"{name!r} ends in 'Utf8', as generated methods do; choose another name")
    _check_free(name, snake_case(name))
    return name


def check_constant(name: str) -> str:
    """Return the name of a constant, or raise ValueError."""
    if not re.fullmatch("[A-Z][A-Z0-9]*(_[A-Z][A-Z0-9]*)*", name):
        raise ValueError(f"{name!r} is not UPPER_SNAKE_CASE; write it like 'MAX_RANK'")
    _check_free(name, name)
    return name


def check_java_class(name: str) -> str:
    """Return a qualified class name, or raise ValueError."""
    if not re.fullmatch(r"([a-z][a-z0-9]*\.)+[A-Z][a-zA-Z0-9]*", name):
        raise ValueError(f"{name!r} is not a class with its package; write it like 'com.app.Jni'")
    return name


def _check_free(name: str, spelled: str) -> None:
    if spelled in _KEYWORDS.split():
        raise ValueError(f"{name!r} is a keyword of Java or C++; choose another name")
    if spelled in _TAKEN.split():
        raise ValueError(f"{name!r} is taken by the generated code; choose another name")
