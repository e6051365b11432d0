"""The manual's code runs, its commands exist and its links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer
import yaml
from markdown_it import MarkdownIt

from etprof._cli.main import COMMANDS, make_app
from etprof._commands.suite.keys import SuiteFile
from support.paths import MODELS, ROOT, TRACES

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES += sorted((ROOT / "examples").rglob("*.md"))


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(language):
    return [
        pytest.param(token.content, id=f"{page.relative_to(ROOT)}:{token.map[0] + 1}")
        for page in PAGES
        for token in tokens(page)
        if token.type == "fence" and token.info == language
    ]


def without_layout(code):
    return "\n".join(line.strip() for line in code.splitlines() if line.strip())


@pytest.fixture(scope="module")
def compiled_java():
    files = [f for top in ("android", "examples", "tests") for f in (ROOT / top).rglob("*.java")]
    return [without_layout(file.read_text(encoding="utf-8")) for file in files]


@pytest.mark.parametrize("code", blocks("java"))
def test_java_is_an_excerpt_of_compiled_code(code, compiled_java):
    assert any(without_layout(code) in source for source in compiled_java)


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs(code, tmp_path):
    shutil.copy(MODELS / "mixed_xnnpack.pte", tmp_path / "model.pte")
    shutil.copy(TRACES / "runtime" / "mixed_xnnpack.etdump", tmp_path / "trace.etdump")
    env = {**os.environ, "PYTHONPATH": str(ROOT / "python_harness")}
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def commands_in_the_manual():
    for block in blocks("sh"):
        for line in block.values[0].replace("\\\n", " ").splitlines():
            if match := re.match(r"(?:python harness|etprof) (.*?)(?: [|>].*)?$", line):
                yield pytest.param(shlex.split(match[1], comments=True), id=f"{block.id} {line}")


@pytest.mark.parametrize("words", list(commands_in_the_manual()))
def test_commands_parse(words):
    command = typer.main.get_command(make_app())
    while hasattr(command, "commands") and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    if {"--help", "--version", "--install-completion", "--show-completion"}.isdisjoint(words):
        assert command.make_context("etprof", words).params is not None


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    shown = set(re.findall(r"(?:python harness|etprof) ([a-z-]+)", manual))
    assert {name for names in COMMANDS.values() for name in names} - shown == set()


@pytest.mark.parametrize("text", blocks("yaml"))
def test_yaml_is_a_suite(text):
    assert SuiteFile.model_validate(yaml.safe_load(text)).tests


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


@pytest.mark.parametrize("form", ["compare", "fleet", "report", "suite", "tune"])
def test_every_key_of_the_json_samples_is_named(form):
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")))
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
    assert [p.name for p in (ROOT / "docs").glob("*.md") if f"(docs/{p.name}" not in readme] == []
