"""Every command takes -o and --format alike, and a short flag has one meaning."""

import json
from collections import defaultdict
from pathlib import Path

import pytest
import typer

from etprof._cli.main import make_app
from support.in_process import run_etprof
from support.paths import MODELS, TRACES
from support.tools import assert_refused

TRACE = TRACES / "runtime" / "encoder_xnnpack.etdump"
PROFILE = ["profile", MODELS / "add.pte", "--device", "host", "--runs", 3]
#: The output is checked first, so these files need not exist.
COMMANDS = {
    "compare": ["a.pte", "b.pte"],
    "decode": ["t.etdump"],
    "demo": [],
    "devices": [],
    "fleet": ["parquet"],
    "inspect": ["m.pte"],
    "layer-errors": ["a.pt2", "b.pt2", "--inputs", "i.npz"],
    "llm": ["m.pte"],
    "profile": ["m.pte"],
    "report": ["t.etdump"],
    "run-device-tests": [],
    "tune": ["m.pt2", "--inputs", "i.npz"],
}
WITH_CSV = {"demo", "profile", "report"}


def options():
    def of(name, command):
        yield from ((name, p) for p in command.params if p.param_type_name == "option")
        for child_name, child in getattr(command, "commands", {}).items():
            yield from of(child_name, child)

    return list(of("etprof", typer.main.get_command(make_app())))


def test_these_are_all_the_commands_with_a_format():
    assert {name for name, option in options() if "--format" in option.opts} == set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["out.csv", "OUT.CSV", "out.xlsx", "out.tsv", "out.pdf"])
def test_a_suffix_that_cannot_be_honoured_is_refused(command, name):
    extra = ["--format", "json"] if command in WITH_CSV else []
    assert_refused(run_etprof(command, *COMMANDS[command], "-o", name, *extra), f"-o {name}")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_format_is_refused_with_the_choices(command):
    assert_refused(run_etprof(command, *COMMANDS[command], "--format", "xml"), "xml", "json")


@pytest.mark.parametrize("command", [["export", "uploads"], ["capture", "com.example.app"]])
def test_commands_without_formats_refuse_a_formats_suffix(command):
    assert_refused(run_etprof(*command, "-o", "out.csv"), "out.csv")


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["r.JSON"], "{"),
        (["r.md"], "## "),
        (["r.csv"], '"'),
        (["r.html"], "<!"),
        (["r.txt", "--format", "JSON"], "{"),
        (["tmp.x8Kq2", "--format", "json"], "{"),
    ],
)
def test_the_suffix_picks_the_format(arguments, start):
    assert run_etprof("report", TRACE, "-o", *arguments).returncode == 0
    assert Path(arguments[0]).read_text(encoding="utf-8").startswith(start)


def test_a_mistyped_suffix_is_refused():
    assert_refused(run_etprof("report", TRACE, "-o", "r.hmtl"), "r.hmtl", ".html")


def test_profile_writes_a_page_and_still_keeps_its_trace():
    assert run_etprof(*PROFILE, "-o", "page.html").returncode == 0
    assert "with profiling off" in Path("page.html").read_text(encoding="utf-8")
    assert run_etprof("report", "add.etdump").returncode == 0


def test_profile_prints_json_beside_the_trace_that_o_names():
    found = json.loads(run_etprof(*PROFILE, "--format", "json", "-o", "t.etdump").stdout)
    assert (found["runs"], found["measured"]["timing"]["runs"]) == (3, 3)
    assert [path.name for path in Path().iterdir()] == [found["measured"]["trace"]] == ["t.etdump"]


def test_a_sweep_as_json():
    found = json.loads(run_etprof(*PROFILE, "--threads", "1,2", "--format", "json").stdout)
    assert [point["timing"]["threads"] for point in found["points"]] == [1, 2]


def test_a_suite_writes_its_result_and_its_folder(run_suite):
    test = {"model": MODELS / "add.pte", "name": "=sum", "runs": 3}
    result = run_suite(test, options=["--device", "host", "-o", "all.json"])
    assert json.loads(Path("all.json").read_bytes()) == [result.summary]
    result = run_suite(test, options=["--device", "host", "--format", "markdown"])
    assert "1 passed" in result.stdout and "| `=sum`" in result.stdout


def test_an_abi_is_not_taken_for_the_bundles_folder():
    assert_refused(run_etprof("build", "--bundle", "arm64-v8a"), "--bundle-abi")
    assert list(Path().iterdir()) == []


def test_a_short_flag_means_one_thing():
    meanings = defaultdict(set)
    for _, option in options():
        for short in (flag for flag in option.opts if not flag.startswith("--")):
            meanings[short].add(max(option.opts, key=len))
    assert meanings["-d"] == {"--depth"}
    assert {short for short, names in meanings.items() if len(names) > 1} == set()


def test_every_option_is_explained_in_a_sentence_or_more():
    terse = [(name, o.opts) for name, o in options() if len((o.help or "").split()) < 3]
    assert terse == []


@pytest.mark.parametrize("command", COMMANDS)
def test_two_files_for_the_result_are_refused(command):
    result = run_etprof(command, *COMMANDS[command], "-o", "a.json", "-o", "b.json")
    assert_refused(result, "-o a.json and -o b.json both name the result")


@pytest.mark.parametrize(
    ("words", "suffix"),
    [(PROFILE, ".etdump"), (["capture", "com.example"], ".etdump"), (["export", TRACE], "")],
)
def test_two_names_for_a_product_are_refused(words, suffix):
    assert_refused(run_etprof(*words, "-o", f"a{suffix}", "-o", f"b{suffix}"), "both name the")


def test_a_product_and_the_result_can_each_be_named():
    result = run_etprof(*PROFILE, "-o", "out.json", "-o", "own.etdump")
    assert (result.returncode, result.stdout) == (0, "")
    assert json.loads(Path("out.json").read_bytes())["measured"]["trace"] == "own.etdump"
    assert Path("own.etdump").is_file()
