"""The manual's code is compiled, its commands exist and its links lead somewhere."""

import json
import re

import pytest
import typer
import yaml

from etprof._cli.main import COMMANDS, make_app
from etprof._commands.suite.keys import SuiteFile
from etprof_dev import command_reference
from support.manual import PAGES, blocks, tokens
from support.paths import ROOT


def without_layout(code):
    return "\n".join(line.strip() for line in code.splitlines() if line.strip())


@pytest.fixture(scope="module")
def compiled_java():
    tops, kinds = ("android", "examples", "tests"), ("*.java", "*.kt")
    files = [file for top in tops for kind in kinds for file in (ROOT / top).rglob(kind)]
    return [without_layout(file.read_text(encoding="utf-8")) for file in files]


@pytest.mark.parametrize("block", blocks("java", "kotlin"), ids=str)
def test_java_and_kotlin_are_excerpts_of_compiled_code(block, compiled_java):
    assert any(without_layout(block.code) in source for source in compiled_java)


def parse(words):
    """Raises if the command has no such option, or a value does not fit."""
    command = typer.main.get_command(make_app())
    while hasattr(command, "commands") and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    if {"--help", "--version", "--install-completion", "--show-completion"}.isdisjoint(words):
        command.make_context("etprof", words)


def parsing_error(words):
    try:
        parse(words)
    except Exception as error:
        return error
    return None


@pytest.mark.parametrize("block", blocks("sh"), ids=str)
def test_commands_parse(block):
    """Also those that cannot run here, for want of a phone."""
    assert [error for words, _ in block.commands() if (error := parsing_error(words))] == []


@pytest.mark.parametrize("line", ["reprot t", "report t --tpo 3", "report t --top x", "report"])
def test_a_mistyped_command_does_not_parse(line):
    assert parsing_error(line.split())


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    shown = set(re.findall(r"(?:python harness|etprof) ([a-z-]+)", manual))
    assert {name for names in COMMANDS.values() for name in names} - shown == set()


@pytest.mark.parametrize("block", [b for b in blocks("yaml") if "tests:" in b.code], ids=str)
def test_suites_are_valid(block):
    assert SuiteFile.model_validate(yaml.safe_load(block.code)).tests


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize("form", ["compare", "fleet", "report", "suite", "tune"])
def test_every_key_of_the_json_samples_is_named(form):
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    named = set(re.findall(r"`(\w+)`", manual))
    samples = (ROOT / "tests" / "formats" / form).glob("*.json")
    keys = keys_in([json.loads(sample.read_bytes()) for sample in samples])
    assert keys and keys - named == set()


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, each in enumerate(parsed) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for child in (child for token in tokens(page) for child in token.children or ()):
        link = child.attrs.get("href") or child.attrs.get("src")
        if link and "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    pages = [page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md")]
    assert [page for page in pages if f"({page}" not in readme] == []


def test_the_readme_and_the_tasks_stay_short():
    pages = [PAGES[0], *(ROOT / "docs" / "tasks").glob("*.md")]
    assert len(pages) == 7
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) <= 6000


def test_the_reference_of_commands_is_current():
    written = command_reference.PAGE.read_text(encoding="utf-8")
    assert written == command_reference.render(), "Run: python -m etprof_dev.command_reference"
