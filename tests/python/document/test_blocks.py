"""The blocks that every result is composed of, in each format."""

import json
import math
import os

import pytest
from markdown_it import MarkdownIt

from etprof._document import blocks as b
from etprof._document.formats import json_bytes, render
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
            b.Command(text),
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


@pytest.fixture
def shown(browser, tmp_path):
    def open_page(*blocks, **options):
        path = tmp_path / "page.html"
        path.write_bytes(render(b.Document("", blocks), "html"))
        return opened(browser, path, **options)

    return open_page


def test_a_columns_intervals_share_a_scale_that_holds_its_origin(shown):
    ends = [(10, 20, 30), (20, 30, float("inf")), (30, 35, 40)]
    rows = [b.TableRow([b.Cell("x", interval=b.Interval(*each))]) for each in ends]
    with shown(b.Table([b.Column("Change", origin=0)], rows)) as page:
        drawn = page.locator(".interval").evaluate_all(
            """all => all.map(bar => ["left", "right"].map(side =>
                parseFloat(getComputedStyle(bar, "::before")[side]) / bar.offsetWidth))"""
        )
    assert drawn == [[0.25, 0.25], [0.5, 0], [0.75, 0]]


def test_a_chart_draws_error_bars_names_its_points_and_has_round_ticks(shown):
    series = b.Series("size", [0, 1], [9e4, 1e5], style="dots", low=[5e4, 9e4], high=[2e5, 1.1e5])
    with shown(b.Chart("Shape", "bytes", [series], x_labels=["1x8", "1x64"])) as page:
        page.get_by_role("application").press("ArrowRight")
        tooltip = page.locator("#tooltip").text_content()
        assert tooltip == "Shape 1x8\n87.9 KiB (48.8 KiB to 195 KiB)\nsize"
        chart = "widgetOf(document.querySelector('.plot')).chart"
        assert page.evaluate(f"{chart}.axes[1]._values") == ["0", "64 KiB", "128 KiB", "192 KiB"]
        # Only the error bar reaches up to 180,000 bytes.
        opacity = f"""(c => c.ctx.getImageData(c.valToPos(0, "x", true),
            c.valToPos(1.8e5, "y", true), 1, 1).data[3])({chart})"""
        assert page.evaluate(opacity) > 100


def test_a_row_opens_and_keeps_its_content_when_sorted_and_a_pinned_one_stays_first(shown):
    inner = b.Table(COLUMNS, ROWS)
    rows = [
        b.TableRow(["base", "", b.Cell("2", 2)], pinned=True),
        b.TableRow(["low", "", b.Cell("1", 1)], opens=[b.Paragraph("why"), inner]),
        b.TableRow(["high", "", b.Cell("3", 3)]),
    ]
    with shown(b.Table(COLUMNS, rows)) as page:
        outer = page.locator("main > .table > .scroll > table > tbody > tr > td:first-child")

        def names():
            return [text.split()[0] for text in outer.all_inner_texts()]

        page.get_by_text("low").click()
        assert names() == ["base", "low", "why", "high"]
        page.get_by_text("gone").click()
        page.get_by_role("button", name="Saved").first.click()
        page.reload()
        assert names() == ["base", "high", "low", "why"]
        page.locator("tr.opens").press("Space")
        assert names() == ["base", "high", "low"]


def test_rows_past_the_limit_are_counted_and_a_page_opens_them(shown):
    rows = [b.TableRow(["", *row.cells]) for row in ROWS]
    table = b.Table([b.Column("Unused", text=True), *COLUMNS], rows, shown=1)
    assert render(b.Document("", [table])).decode().splitlines()[1:] == [
        "gone          -",
        "(2 more)",
    ]
    with shown(table) as page:
        assert page.locator("tbody tr:visible").count() == 1
        page.get_by_role("button", name="Show 2 more").press("Enter")
        assert page.locator("tbody tr:visible").count() == 3
        assert page.evaluate("document.activeElement.innerText").startswith("add")


def test_backticks_become_code_type(shown):
    advice = b.Findings([b.Advice("1 ms", "Slow.", "", "Run `etprof tune <x>`, then look.")])
    markdown = render(b.Document("", [advice]), "markdown").decode()
    assert "Run `etprof tune <x>`, then look." in markdown
    with shown(advice) as page:
        assert page.locator("code").all_text_contents() == ["etprof tune <x>"]
        assert "`" not in page.inner_text("main")


def test_names_wrap_between_words_on_a_phone(shown):
    name = "encoder.layer.11.intermediate_dense.MultiheadAttention"
    columns = [b.Column(title, text=True) for title in "ABC"]
    table = b.Table(columns, [b.TableRow([name] * 3)])
    with shown(table, viewport={"width": 390, "height": 800}) as page:
        lines = page.locator("td").first.evaluate(
            """cell => [...cell.childNodes].filter(node => node.data).map(node => {
                const range = new Range();
                range.selectNodeContents(node);
                return [node.data, range.getClientRects().length];
            })"""
        )
        assert page.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    words = "encoder. layer.11. intermediate_ dense. Multihead Attention"
    assert lines == [[word, 1] for word in words.split()]


def test_a_command_and_the_names_of_a_piped_table_stay_whole(monkeypatch):
    monkeypatch.delenv("COLUMNS")
    monkeypatch.setattr("os.get_terminal_size", lambda _: os.terminal_size((0, 0)))
    long = "word " * 30 + "end"
    table = b.Table(COLUMNS, [b.TableRow([long, "", "1"])])
    assert render(b.Document("", [b.Command(long), table])).decode().count(long) == 2


def test_json_holds_no_number_that_a_strict_reader_would_refuse():
    content = {"interval": (-math.inf, 1.5), "rows": [{"kl": math.nan, "runs": 3}]}
    wanted = {"interval": [None, 1.5], "rows": [{"kl": None, "runs": 3}]}
    assert json.loads(json_bytes(content)) == wanted


def test_markdown_keeps_a_sentences_punctuation_out_of_names():
    note = b.Paragraph("In a.pte, [1,32]: slow since 2030-01-31 18:00 UTC.")
    markdown = render(b.Document("", [note]), "markdown").decode()
    assert markdown == "In `a.pte`, `[1,32]`: slow since 2030-01-31 18:00 UTC.\n"
