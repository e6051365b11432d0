import errno
import os
import re
import subprocess

import pytest
from typer.testing import CliRunner

from etprof._cli.main import COMMANDS, make_app
from support.in_process import run_etprof
from support.paths import TRACES
from support.tools import assert_refused, etprof

TRACE = TRACES / "runtime" / "encoder_xnnpack.etdump"


@pytest.mark.parametrize("name", [name for names in COMMANDS.values() for name in names])
def test_help_has_an_example(name):
    result = CliRunner().invoke(make_app(name), [name, "--help"])
    assert result.exit_code == 0
    assert "Example" in result.output


def test_an_unknown_command_is_bad_input():
    assert_refused(etprof("reprot"), "reprot")


@pytest.mark.parametrize("command", [["report", TRACE], ["compare", TRACE, TRACE]])
@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
def test_running_out_of_memory_is_not_a_failed_gate(command, error, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("numpy.frombuffer", fail)
    result = run_etprof(*command)
    assert_refused(result, "not enough memory")
    assert len(result.stderr.splitlines()) == 1


def test_the_shell_completes_commands_and_options():
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return etprof(env={"_ETPROF_COMPLETE": "complete_bash", **words}).stdout.split()

    assert complete("etprof rep") == ["report"]
    assert complete("etprof report --form") == ["--format"]


@pytest.mark.parametrize("command", ["report", "decode"])
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    result = etprof(command, TRACE, capture_output=False, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


def output_on_a_terminal(*arguments, **env):
    ours, theirs = os.openpty()
    env = {"TERM": "xterm-256color", "NO_COLOR": "", **env}
    etprof(*arguments, env=env, capture_output=False, stdout=theirs)
    os.close(theirs)
    with os.fdopen(ours, "rb") as terminal:
        return terminal.read1()


def test_colour_is_for_terminals_and_no_color_turns_it_off():
    arguments = ["classpath", "--help"]
    colour = re.compile(rb"\x1b\[(\d+;)*3\d")
    assert colour.search(output_on_a_terminal(*arguments))
    assert not colour.search(output_on_a_terminal(*arguments, NO_COLOR="1"))
    assert "\x1b" not in etprof(*arguments).stdout


def test_a_console_that_lacks_our_symbols_still_gets_the_report():
    result = etprof("report", TRACE, env={"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0, result.stderr
