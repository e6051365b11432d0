"""The table, JSON, Markdown and the page, in each of which names stay text."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support.browser import chromium, opened
from support.in_process import run_etprof
from support.paths import ROOT
from support.traces import delegate, kernel, op, run, write_trace

MS = 1_000_000
NAMES = [
    "<img src=x onerror=alert(1)></td>",
    "a|b `c` [link](x) @team **bold**",
    "\x1b[2J\n# heading",
]
SHOWN = [name.replace("\x1b", "\\x1b").replace("\n", "\\n") for name in NAMES]
FILE = "<b>_new_|`.etdump"


@pytest.fixture
def render():
    """Compare two traces in which each oddly named kernel became slower, the first most."""
    for name, factor in (("old.etdump", 1), (FILE, 3)):
        kernels = [kernel(each, factor * (3 - n) * MS) for n, each in enumerate(NAMES)]
        runs = [run(delegate(*kernels), op("add", MS))] * 3
        write_trace(Path(name), *runs, labels={"device": NAMES[factor // 3]})

    def render(*options):
        gate = "--fail-above", 10, "--per-layer"
        result = run_etprof("compare", "old.etdump", FILE, *gate, *options)
        assert result.returncode == 1, result.stderr
        return result.stdout

    return render


def test_the_table_fits_a_terminal_and_never_hides_a_row_that_fails(render):
    lines = render("--top", 1).splitlines()
    assert all(len(line) <= 100 and line.isprintable() for line in lines)
    assert "Slower: +171.4% (allowing for noise, +101.1% to +266.4%)." in lines
    assert sum(line.endswith("FAILS") for line in lines) == 3
    assert lines[-1] == "(3 more, with smaller differences)"


def test_json_is_as_stored_for_version_1(render):
    def rounded(text):
        return json.loads(text, parse_float=lambda number: round(float(number), 6))

    stored = rounded((ROOT / "tests/formats/compare/v1.json").read_bytes())
    render("-o", "out.JSON")
    made = rounded(Path("out.JSON").read_bytes())
    assert {**made, "notes": None} == {**stored, "notes": None}


def test_markdown_has_no_markup_but_ours(render):
    render("-o", "out.md")
    blocks = MarkdownIt("commonmark").enable("table").parse(Path("out.md").read_text("utf-8"))
    inline = [token for block in blocks for token in block.children or []]
    assert {token.type for token in inline} == {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert [block.tag for block in blocks if block.type == "heading_open"] == ["h3"]
    assert [token.type for token in inline].count("strong_open") == 1
    assert not any("@" in token.content for token in inline if token.type == "text")
    assert {*SHOWN, FILE} <= {token.content for token in inline if token.type == "code_inline"}
    assert [block.type for block in blocks].count("tr_open") == 7


def test_the_page_shows_names_as_text_and_sorts(render):
    render("-o", "out.html")
    with chromium() as browser, opened(browser, Path("out.html").absolute()) as page:
        kinds = page.locator("tbody td:first-child")
        assert kinds.all_text_contents()[:3] == SHOWN
        assert FILE in page.locator(".tiles").text_content()
        assert page.locator("img, b").count() == 0
        assert page.locator("td.bad").all_text_contents() == ["FAILS"] * 3
        page.get_by_role("button", name="After").click()
        page.get_by_role("button", name="After").click()
        assert kinds.all_text_contents()[-3:] == SHOWN[::-1]
