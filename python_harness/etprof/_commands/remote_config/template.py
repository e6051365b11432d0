"""Edits our part of a Remote Config template and carries everything else along untouched.

Ours are the parameters that schemas/remote_config.yaml names, wherever they are grouped, and the
conditions that `enable` made, for as long as no other parameter uses them.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import count
from typing import Any

from etprof._commands.remote_config.audience import OUR_CONDITION
from etprof._commands.remote_config.options import KEYS, SWITCH

Json = dict[str, Any]

_OUR_KEYS = {key.key: key for key in KEYS.values()}
_VALUE_TYPES = {"boolean": "BOOLEAN", "integer": "NUMBER", "number": "NUMBER"}


def enabled(live: Json, values: Mapping[str, str], audience: Sequence[tuple[str, str]]) -> Json:
    """Return the template with profiling on for the audience, in place of any earlier request."""
    template = _without_our_conditions(live)
    switch = _set_default(template, SWITCH, "false")
    for key, value in values.items():
        _set_default(template, key, value)
    # Ours go last, so the app's conditions keep their priority, also over our keys.
    conditions = template.setdefault("conditions", [])
    for wanted_name, expression in audience:
        name = _unused_name(wanted_name, {condition["name"] for condition in conditions})
        conditions.append({"name": name, "expression": expression})
        switch.setdefault("conditionalValues", {})[name] = {"value": "true"}
    return template


def disabled(live: Json) -> Json:
    """Return the template with the switch off for everyone, whoever turned it on."""
    template = _without_our_conditions(live)
    if SWITCH in our_parameters(template):
        _set_default(template, SWITCH, "false").pop("conditionalValues", None)
    return template


def our_parameters(template: Json) -> dict[str, Json]:
    """Return the parameters of ours that the template has, in the schema's order."""
    present = dict(_parameters(template))
    return {key: present[key] for key in _OUR_KEYS if key in present}


def our_conditions(template: Json) -> set[str]:
    borrowed = {
        name
        for key, parameter in _parameters(template)
        if key not in _OUR_KEYS
        for name in parameter.get("conditionalValues", {})
    }
    names = {condition["name"] for condition in template.get("conditions", [])}
    return set(filter(OUR_CONDITION.fullmatch, names - borrowed))


def _parameters(template: Json) -> Iterator[tuple[str, Json]]:
    for holder in (template, *template.get("parameterGroups", {}).values()):
        yield from holder.get("parameters", {}).items()


def _without_our_conditions(live: Json) -> Json:
    template = deepcopy(live)
    if ours := our_conditions(template):
        template["conditions"] = [c for c in template["conditions"] if c["name"] not in ours]
    for parameter in our_parameters(template).values():
        for name in list(filter(OUR_CONDITION.fullmatch, parameter.get("conditionalValues", {}))):
            del parameter["conditionalValues"][name]
    return template


def _set_default(template: Json, key: str, value: str) -> Json:
    parameter = our_parameters(template).get(key)
    if parameter is None:
        declared = _OUR_KEYS[key]
        parameter = template.setdefault("parameters", {}).setdefault(key, {})
        parameter["description"] = declared.description
        parameter["valueType"] = _VALUE_TYPES.get(declared.type, "STRING")
    parameter["defaultValue"] = {"value": value}
    return parameter


def _unused_name(wanted: str, taken: set[str]) -> str:
    candidates = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in candidates if name not in taken)
