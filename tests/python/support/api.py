"""The recorded copies of what users were promised."""

import dataclasses
import enum
import functools
import inspect
import os
import re

from support.paths import ROOT


def assert_as_recorded(name, facts, shown=None):
    """Compare with tests/api/NAME.txt, which records the facts that users were shown.

    Facts are independent, so an addition removes none. `shown` picks those that are promised.
    """
    record = ROOT / "tests" / "api" / f"{name}.txt"
    recorded = set(record.read_text().splitlines()) if record.exists() else set()
    offered = set(facts)
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert unannounced(recorded - offered, changelog) == [], (
        "Users rely on these. Keep them, or name them under the changelog's 'When you upgrade'."
    )
    promised = (recorded & offered) | set(filter(shown, offered))
    if os.environ.get("ETPROF_RECORD_API"):
        record.write_text("".join(f"{fact}\n" for fact in sorted(promised)))
    else:
        assert sorted(promised ^ recorded) == [], "To record these, run with ETPROF_RECORD_API=1."


def unannounced(removed, changelog):
    """The removed facts whose subject the newest release's upgrade steps do not name as code."""
    newest = changelog.split("\n## ")[1]
    named = _names_in_code(newest.partition("### When you upgrade")[2])
    return sorted(fact for fact in removed if subject(fact) not in named)


def subject(fact):
    """The flag, command, member or class that a fact is about."""
    if fact.startswith("etprof "):
        path = re.split(r" (?:takes|requires) ", fact)[0]
        return (re.findall(r" (-[\w-]+)", path) or path.split())[-1]
    if ": " in fact:  # It is a member of a Java class.
        return re.findall(r"\w+", re.split(r"\(| =", fact)[0])[-1]
    return re.findall(r"\w+", fact.split()[0])[-1]


def is_in_the_manual(fact):
    return subject(fact) in _names_in_the_manual()


@functools.cache
def _names_in_the_manual():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    return set().union(*(_names_in_code(page.read_text(encoding="utf-8")) for page in pages))


def _names_in_code(markdown):
    code = " ".join(text for _, text in re.findall(r"(`+)(.+?)\1", markdown, re.DOTALL))
    return set(re.findall(r"[\w-]+", code))


def signature_facts(name, function):
    parameters = inspect.signature(function).parameters.values()
    for position, parameter in enumerate(parameters):
        place = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        yield f"{name} takes {parameter.name} {place}"
        if parameter.default is not parameter.empty:
            yield f"{name} has {parameter.name}={parameter.default!r}"
    yield f"{name} requires ({', '.join(p.name for p in parameters if p.default is p.empty)})"


def python_facts(name, thing):
    yield name
    if inspect.ismodule(thing):
        for member in thing.__all__:
            yield from python_facts(f"{name}.{member}", getattr(thing, member))
    elif inspect.isfunction(thing):
        yield from signature_facts(name, thing)
    elif isinstance(thing, enum.EnumMeta):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in thing)
    elif inspect.isclass(thing):
        if dataclasses.is_dataclass(thing) and name.startswith("etprof.schema"):
            yield from signature_facts(name, thing)  # users construct these; the rest they receive
        members = {*vars(thing), *inspect.get_annotations(thing)}
        for member in (member for member in members if not member.startswith("_")):
            yield from python_facts(f"{name}.{member}", vars(thing).get(member))
