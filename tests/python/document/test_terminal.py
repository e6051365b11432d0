import pytest
from rich.cells import cell_len

from etprof._document.blocks import Column, Document, Table, TableRow
from etprof._document.terminal import render


def lines_of(*labels):
    rows = [TableRow([label, "1"]) for label in labels]
    table = Table([Column("Group", text=True), Column("Runs")], rows)
    return render(Document("", [table])).splitlines()


@pytest.mark.parametrize(("columns", "is_whole"), [("170", True), ("100", False), ("40", False)])
def test_a_table_uses_the_width_that_columns_gives(monkeypatch, columns, is_whole):
    monkeypatch.setenv("COLUMNS", columns)
    label = "2.1, samsung SM-A546B, " * 6 + "end"
    _, line = lines_of(label)
    assert (label in line) == is_whole
    assert len(line) <= max(100, int(columns))


def test_wide_and_combining_characters_line_up():
    assert len({cell_len(line) for line in lines_of("模型", "cafe\u0301", "🙂", "5 µs")}) == 1
