"""The blocks that every result is composed of, in each format."""

import pytest
from markdown_it import MarkdownIt

from etprof._document import blocks as b
from etprof._document.formats import render
from support.browser import opened
from support.sample_traces import HOSTILE_NAMES

COLUMNS = [b.Column("Name", text=True), b.Column("Empty"), b.Column("Saved")]
ROWS = [
    b.TableRow(["gone", "", "-"]),
    b.TableRow(["add", "", b.Cell("-2 µs", -2000)], below=["model.py:4"]),
    b.TableRow(["mul", "", b.Cell("1 ms", 1e6, "good", bar=1)]),
]


def document(text):
    row = b.TableRow([text, "", text], below=[text])
    series = b.Series(text, [1, 2, 3], [10, 30, 20])
    return b.Document(
        text,
        [
            b.Heading(text),
            b.Verdict(text, "bad", [text]),
            b.Paragraph(text, "good"),
            b.Note(text),
            b.Figures([b.Figure(text, text, text)]),
            b.Panel(text, [b.Findings([b.Advice(text, text, text, text)])], text),
            b.Beside([b.Table(COLUMNS, [row], tree=True), b.Chart(text, "ns", [series])]),
            b.Choice("c", text, [b.Option(text, text, [b.Table(COLUMNS, [row])])]),
        ],
    )


def test_a_terminal_and_markdown_show_the_same_blocks():
    content = b.Document(
        "Title",
        [
            b.Verdict("Slower: +12.5%", "bad", ["Gate FAILED."]),
            b.Figures([b.Figure("Before", "1.00 ms", "50 runs")]),
            b.Note("The inputs differ."),
            b.Panel("Nothing", [b.Table(COLUMNS, []), b.Findings([])]),
            b.Panel("Rows", [b.Table(COLUMNS, ROWS)]),
        ],
    )
    assert render(content).decode().splitlines() == [
        "Slower: +12.5%", "Gate FAILED.", "",
        "Before: 1.00 ms, 50 runs", "Note: The inputs differ.", "",
        "Rows", "Name  Saved", "gone      -", "add   -2 µs", "        model.py:4", "mul    1 ms",
    ]  # fmt: skip
    assert render(content, "markdown").decode().split("\n\n") == [
        "### Slower: +12.5%",
        "Gate FAILED.",
        "- Before: **1.00 ms** 50 runs",
        "> The inputs differ.",
        "#### Rows",
        "| Name | Saved |\n| --- | ---: |\n| gone | - |\n| add<br>`model.py:4` | -2 µs |\n"
        "| mul | 1 ms |\n",
    ]


@pytest.mark.parametrize("name", [*HOSTILE_NAMES[:-1], "a|b\\|`c` [x](y) *z* @me www.a.io #1"])
def test_names_stay_text_in_a_terminal_and_in_markdown(name):
    assert all(line.isprintable() for line in render(document(name)).decode().split("\n"))

    def structure(text):
        tokens = MarkdownIt().enable("table").parse(render(document(text), "markdown").decode())
        inline = [child for token in tokens for child in token.children or ()]
        texts = "".join(token.content for token in inline if token.type == "text")
        assert not set(texts) & set("@#<[*")
        return [t.type for t in (*tokens, *inline) if t.type not in ("text", "code_inline")]

    assert structure(name) == structure("plain")


def test_names_stay_text_on_a_page(browser, tmp_path):
    text = "".join(HOSTILE_NAMES[2:6]) + "'"
    path = tmp_path / "page.html"
    path.write_bytes(render(document(text), "html"))
    with opened(browser, path) as page:
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        assert page.locator(".chosen td").all_text_contents() == [text * 2, text]
        page.get_by_role("application").press("ArrowUp")
        assert page.locator("#tooltip").text_content() == f"{text} 2\n30 ns\n{text}"


def test_a_cell_with_no_number_sorts_last_either_way(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_bytes(render(b.Document("", [b.Table(COLUMNS, ROWS)]), "html"))
    with opened(browser, path) as page:
        saved = page.locator("td:last-child")
        for expected in (["1 ms", "-2 µs", "-"], ["-2 µs", "1 ms", "-"]):
            page.get_by_role("button", name="Saved").click()
            assert saved.all_text_contents() == expected
        page.go_back()
        page.go_back()
        assert saved.all_text_contents() == ["-", "-2 µs", "1 ms"]
