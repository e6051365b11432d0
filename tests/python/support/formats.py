"""Checking today's output against a stored sample of its format."""

import json

import pytest

from support.paths import ROOT


def assert_contains(made, stored, path="JSON"):
    """A format may gain keys. Sentences for people, under `notes`, may change."""
    if isinstance(stored, dict):
        assert stored.keys() <= made.keys(), path
        for key in stored.keys() - {"notes"}:
            assert_contains(made[key], stored[key], f"{path}.{key}")
    elif isinstance(stored, list):
        assert len(made) == len(stored), path
        for index, pair in enumerate(zip(made, stored, strict=True)):
            assert_contains(*pair, f"{path}[{index}]")
    else:
        assert made == (pytest.approx(stored) if isinstance(stored, float) else stored), path


def stored_json(name):
    return json.loads((ROOT / "tests" / "formats" / name).read_bytes())


def keys_in(value, path=""):
    """For output with measured values, of which only the keys repeat."""
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys_in(item, f"{path}.{name}")}
    return keys_in(value[0], path) if isinstance(value, list) and value else {path}
