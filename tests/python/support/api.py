"""The recorded copies of what users were promised."""

import dataclasses
import enum
import inspect
import os

from support.paths import ROOT


def assert_as_recorded(name, facts):
    """Compare with tests/api/NAME.txt. Facts are independent, so an addition removes none."""
    record = ROOT / "tests" / "api" / f"{name}.txt"
    recorded = set(record.read_text().splitlines()) if record.exists() else set()
    offered = set(facts)
    assert sorted(recorded - offered) == [], "users rely on these, so they must stay"
    if os.environ.get("ETPROF_RECORD_API"):
        record.write_text("".join(f"{fact}\n" for fact in sorted(offered)))
    else:
        assert sorted(offered - recorded) == [], "to promise these, run with ETPROF_RECORD_API=1"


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
