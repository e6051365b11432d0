"""Our part of a template, in words."""

import json
from contextlib import suppress
from datetime import datetime, timezone
from difflib import unified_diff

from etprof._base.console import printable
from etprof._commands.remote_config.audience import OUR_CONDITION
from etprof._commands.remote_config.options import KEYS, SWITCH, TIME_FORMAT
from etprof._commands.remote_config.template import Json, our_conditions, our_parameters

_TRUE = {"1", "true", "t", "yes", "y", "on"}


def settings(template: Json) -> list[str]:
    """One line for each value of our keys, and for each condition that is ours or that they use."""
    parameters = our_parameters(template)
    used = our_conditions(template)
    lines = []
    for key, parameter in parameters.items():
        lines.append(f"{key} = {_shown(parameter.get('defaultValue', {}))}")
        for name, value in sorted(parameter.get("conditionalValues", {}).items()):
            lines.append(f"{key} = {_shown(value)} if {name}")
            used.add(name)
    lines += [
        f"condition {condition['name']}: {condition.get('expression', '')}"
        for condition in template.get("conditions", [])
        if condition["name"] in used
    ]
    return list(map(printable, lines))


def difference(before: Json, after: Json) -> list[str]:
    """Our settings, with - and + before those that change. Empty if none does."""
    old, new = settings(before), settings(after)
    lines = list(unified_diff(old, new, n=len(old) + len(new), lineterm=""))[3:]
    return [f"{line[0]} {line[1:]}" for line in lines]


def state(template: Json) -> str:
    """Say in one sentence whether devices that fetch this template profile."""
    parameters = our_parameters(template)
    switch = parameters.get(SWITCH, {})
    audience = [name for name, v in switch.get("conditionalValues", {}).items() if _may_be_on(v)]
    if _may_be_on(switch.get("defaultValue", {})):
        audience = ["everyone by default"]
    if not audience:
        return "Profiling is off."
    who = printable(", ".join(audience))
    expiry = parameters.get(KEYS["expires_at"].key, {})
    if expiry.get("conditionalValues"):
        return f"Profiling is on for {who}, with an expiry that depends on conditions."
    until = str(expiry.get("defaultValue", {}).get("value", "")).strip()
    if not until:
        return f"Profiling is on for {who}, with no expiry."
    with suppress(ValueError):
        moment = datetime.strptime(until, TIME_FORMAT).replace(tzinfo=timezone.utc)
        if moment <= datetime.now(timezone.utc):
            return f"Profiling is off: it expired at {until}."
        return f"Profiling is on for {who} until {until}."
    return f"Profiling is off: devices cannot read the expiry {until!r}."


def overrides(template: Json) -> list[str]:
    """Warn of values that someone gave our keys under the app's own conditions."""
    return [
        f"{key} is {_shown(value)} for the app's own condition {name!r}, which comes first. "
        "That stays; change it in the Firebase console."
        for key, parameter in our_parameters(template).items()
        for name, value in parameter.get("conditionalValues", {}).items()
        if not OUR_CONDITION.fullmatch(name)
    ]


def _may_be_on(value: Json) -> bool:
    if "value" in value:
        return str(value["value"]).strip().lower() in _TRUE
    return bool(value) and "useInAppDefault" not in value  # It is a rollout or an experiment.


def _shown(value: Json) -> str:
    if "value" in value:
        return str(value["value"]) or '""'
    return "the app's default" if "useInAppDefault" in value or not value else json.dumps(value)
