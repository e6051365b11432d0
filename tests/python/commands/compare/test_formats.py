"""The table, JSON, Markdown and the page, in each of which names stay text."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from etprof._analysis.verdicts.intervals import Change
from etprof._document import judgement as wording
from support.browser import opened
from support.formats import assert_contains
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
    assert (
        lines[0] == "Slower, on another device: +171.4% (allowing for noise, +101.1% to +266.4%)."
    )
    assert sum(line.endswith("FAILS") for line in lines) == 1 + 3
    assert "(3 more)" in lines


@pytest.mark.parametrize("sample", ["v1.json", "v1-figures.json"])
def test_json_holds_its_stored_samples(render, sample):
    render("-o", "out.JSON", "--pass-unclear")
    stored = (ROOT / "tests/formats/compare" / sample).read_bytes()
    assert_contains(json.loads(Path("out.JSON").read_bytes()), json.loads(stored))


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
    headings = [block.tag for block in blocks if block.type == "heading_open"]
    assert headings == ["h3", "h3", "h4", "h4", "h4"]
    assert [token.type for token in inline].count("strong_open") == 3
    assert not any("@" in token.content for token in inline if token.type == "text")
    assert {*SHOWN, FILE} <= {token.content for token in inline if token.type == "code_inline"}
    assert [block.type for block in blocks].count("tr_open") == 2 + 7 + 2


def test_the_page_leads_with_the_verdict_and_shows_names_as_text(render, browser):
    render("-o", "out.html")
    with opened(browser, Path("out.html").absolute()) as page:
        verdicts = page.locator(".verdict.bad")
        assert [text.split(":")[0] for text in verdicts.all_inner_texts()] == [
            "Slower, on another device",
            "Gate FAILED",
        ]
        table = page.locator("table").nth(1)
        assert verdicts.last.bounding_box()["y"] < table.bounding_box()["y"]
        assert table.locator("tbody td:first-child").all_text_contents()[:3] == SHOWN
        assert FILE in page.locator(".tiles").text_content()
        assert page.locator("img, main b").count() == 0
        assert table.locator("td.bad").all_text_contents() == ["FAILS"] * 3


def test_a_bar_never_covers_its_figures_sign(browser):
    times = {"old": 170 * MS, "new": 10 * MS}
    sides = [write_trace(Path(name), *[run(op("mm", ns))] * 3) for name, ns in times.items()]
    run_etprof("compare", *sides, "-o", "out.html")
    with opened(browser, Path("out.html").absolute()) as page:
        room = page.locator("td.bar").first.evaluate("""cell => {
            const text = document.createRange();
            text.selectNodeContents(cell);
            const style = getComputedStyle(cell);
            const bar = parseFloat(style.backgroundPositionX) + parseFloat(style.backgroundSize);
            return text.getBoundingClientRect().left - cell.getBoundingClientRect().left - bar;
        }""")
        assert room > 0


def test_the_page_sorts_by_time_gained_and_agrees_with_the_json(compare, browser):
    steps = {
        "old": [op("mm", 170 * MS), op("gelu", 100 * MS), op("where", 40 * MS), op("add", MS)],
        "new": [op("mm", 10 * MS), op("gelu", 41 * MS), op("add", 5 * MS), op("cat", 2 * MS)],
    }
    sides = [write_trace(Path(name), *[run(*each)] * 3) for name, each in steps.items()]
    added = {row["kind"]: row["added_ns"] / MS for row in compare(*sides)["rows"]}
    run_etprof("compare", *sides, "-o", "out.html")
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    with opened(browser, Path("out.html").absolute(), **phone) as page:
        table = page.locator("table").nth(1)

        def column(number):
            return table.locator(f"tbody td:nth-child({number})").all_text_contents()

        assert (
            dict(zip(column(1), (float(text.split()[0]) for text in column(2)), strict=True))
            == added
        )
        assert column(1)[:3] == ["matmul", "gelu", "where"]
        assert column(6)[:2] == ["7.1 to 41 times faster", "-82.9% to -1.6%"]
        assert "beyond a floor of +35% or -26% are judged, and +140% or -58%" in page.inner_text(
            "body"
        )
        for _ in range(2):
            table.get_by_role("button", name="Change").tap()
        assert column(1) == ["where", "matmul", "gelu", "framework", "add", "cat"]
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_an_interval_of_factors_has_none_below_one():
    assert wording.amounts(Change(-90, -99, 70)) == (
        "10 times faster",
        "100 times faster to 1.7 times slower",
    )
    assert wording.amounts(Change(5900, 5400, 6500)) == ("60 times slower", "55 to 66 times slower")
