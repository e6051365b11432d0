"""What the manual shows stays: the Python API and the command line, against tests/api/."""

import pytest
import typer

import etprof
import etprof.schema
from etprof._cli.main import make_app
from support.api import (
    assert_as_recorded,
    is_in_the_manual,
    python_facts,
    signature_facts,
    unannounced,
)
from support.paths import ROOT


def command_facts(name, command):
    yield name
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for position, argument in enumerate(arguments):
        yield f"{name} takes argument {position}"
        if argument.nargs == -1:
            yield f"{name} takes argument {position} repeated"
    for option in (each for each in command.params if each not in arguments):
        for flag in [*option.opts, *option.secondary_opts]:
            yield f"{name} {flag}{'' if option.is_flag else ' VALUE'}"
            if option.multiple:
                yield f"{name} {flag} repeated"
            yield from (f"{name} {flag} {each}" for each in getattr(option.type, "choices", ()))
    required = [
        str(arguments.index(each)) if each in arguments else each.opts[0]
        for each in command.params
        if each.required
    ]
    yield f"{name} requires ({', '.join(required)})"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from command_facts(f"{name} {child_name}", child)


INTERFACES = {
    "python": lambda: {
        *python_facts("etprof", etprof),
        *python_facts("etprof.schema", etprof.schema),
    },
    "command-line": lambda: set(command_facts("etprof", typer.main.get_command(make_app()))),
}


@pytest.mark.parametrize("interface", INTERFACES)
def test_the_interface_is_as_recorded(interface):
    assert_as_recorded(interface, INTERFACES[interface](), is_in_the_manual)


def test_a_new_required_parameter_is_a_break_and_an_optional_one_is_not():
    before = set(signature_facts("f", lambda a: None))
    assert before <= set(signature_facts("f", lambda a, b=1: None))
    assert not before <= set(signature_facts("f", lambda a, b: None))
    assert not before <= set(signature_facts("f", lambda renamed: None))


@pytest.mark.parametrize(
    ("fact", "name"),
    [
        ("etprof devices --json", "--json"),
        ("etprof remote-config show requires (--project)", "show"),
        ("etprof.Trace.to_arrow takes self at 0", "to_arrow"),
        ("dev.etprof.monitor.Probe: public void stop(long)", "stop"),
        ("dev.etprof.monitor.Probe is a public class", "Probe"),
    ],
)
def test_a_removal_needs_an_upgrade_step_in_the_newest_release(fact, name):
    step = f"### When you upgrade\n\n- `{name}` is gone.\n"
    assert unannounced([fact], f"# Changelog\n## New\n{step}") == []
    assert unannounced([fact], f"# Changelog\n## New\n- `{name}` is new.\n") == [fact]
    assert unannounced([fact], f"# Changelog\n## New\n## Old\n{step}") == [fact]


def test_the_package_has_few_entries_at_its_top():
    names = {path.name for path in (ROOT / "python_harness" / "etprof").iterdir()}
    assert len(names - {"__init__.py", "__main__.py", "py.typed", "__pycache__"}) <= 15


def test_every_other_module_is_private():
    package = ROOT / "python_harness" / "etprof"
    public = {path.stem for path in package.iterdir() if not path.name.startswith("_")}
    assert public == {"rewrites", "schema", "py"}  # py.typed
