import re

import pytest

from etprof import read
from support.browser import opened
from support.paths import TRACES
from support.sample_traces import LAYERS, LAYERS_FILES, MINILM, hostile_trace
from support.traces import op, repeated, run, trace_bytes

ROWS = "article:not([hidden]) .lists tbody tr"


@pytest.fixture
def page_of(browser, rendered, tmp_path):
    def open_page(*traces, **files):
        path = tmp_path / "report.html"
        path.write_text(rendered(*traces, form="html", **files), "utf-8")
        assert path.stat().st_size < 10_000_000
        return opened(browser, path)

    return open_page


def column(page, title):
    titles = page.locator("article:not([hidden]) .lists th").all_text_contents()
    return page.locator(f"{ROWS} td:nth-child({titles.index(title) + 1})").all_text_contents()


def pixels(page):
    """The timeline's picture, once what is pending has been drawn."""
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.locator(".timeline canvas").evaluate("canvas => canvas.toDataURL()")


def view(page):
    """The timeline's first and last nanosecond, as it labels them."""
    units = {"": 1, "ns": 1, "µs": 1e3, "ms": 1e6}
    label = page.locator(".timeline output").text_content()
    return [float(n) * units[unit] for n, unit in re.findall(r"([\d.]+)(?: (ns|µs|ms))?", label)]


def check_sorting(page):
    shares = [float(text.rstrip("%")) for text in column(page, "Share")]
    assert shares == sorted(shares, reverse=True)
    for descending in (True, False):
        page.locator(".lists").get_by_role("button", name="Instr").click()
        instructions = [int(text) for text in column(page, "Instr") if text]
        assert len(set(instructions)) > 10
        assert instructions == sorted(instructions, reverse=descending)


def check_searching(page, words, count):
    before = pixels(page)
    page.get_by_role("searchbox").fill(words)
    names = column(page, "Operator")
    assert len(names) == count
    assert all(word in name.lower() for name in names for word in words.lower().split())
    assert pixels(page) != before
    page.get_by_role("searchbox").fill("")
    assert len(column(page, "Operator")) > count


def check_zooming(page):
    whole, (_, length) = pixels(page), view(page)
    page.get_by_role("button", name="Zoom in").click()
    assert view(page) == pytest.approx([length / 4, length * 3 / 4], rel=0.02)
    assert pixels(page) != whole
    page.get_by_role("button", name="Reset").click()
    assert view(page) == [0, length]

    area = page.locator(".timeline .u-over")
    width = area.bounding_box()["width"]
    area.hover(position={"x": width * 0.5, "y": 10})
    assert page.locator("#tooltip").text_content().startswith("Method::execute")
    page.mouse.down()
    area.hover(position={"x": width * 0.75, "y": 10})
    page.mouse.up()
    assert view(page) == pytest.approx([length / 2, length * 3 / 4], rel=0.02)
    page.locator(".timeline .chart").press("ArrowLeft")
    assert view(page) == pytest.approx([length * 0.45, length * 0.7], rel=0.02)


def test_a_real_models_page_sorts_searches_and_zooms(page_of):
    with page_of(MINILM) as page:
        assert page.locator(".split b").all_text_contents() == ["52.7%", "1.6%", "45.2%", "0.5%"]
        check_sorting(page)
        check_searching(page, "WHERE self", 12)
        check_zooming(page)

        page.get_by_role("button", name="Operator type").click()
        assert column(page, "Operator type")[0] == "Fully Connected"
        page.locator(".latency .u-over").click(position={"x": 3, "y": 30})
        assert page.get_by_label("Run", exact=True).input_value() == "Run 1: 37.6 ms, first"


def test_a_million_events_pass_the_same_checks(page_of):
    data = repeated((TRACES / "runtime/encoder_xnnpack.etdump").read_bytes(), 312)
    assert len(read(data).events) > 1_000_000
    with page_of(data) as page:
        assert page.locator(".tiles .value").first.text_content() == "3,120"
        check_sorting(page)
        check_searching(page, "softmax", 4)
        check_zooming(page)


def test_the_one_slow_run_among_very_many_is_on_the_page(page_of):
    usual, slow = run(op("add", 100)), run(op("add", 77_000))
    data = repeated(trace_bytes(usual, usual, slow, *[usual] * 997), 30)
    with page_of(data) as page:
        latency = page.evaluate("profiles[0].latency")
        assert (len(latency["time"]) < 30_000, latency["time"].count(77_000)) == (True, 30)
        assert "77.0 µs, slowest" in page.get_by_label("Run", exact=True).text_content()


def test_a_page_of_very_many_different_events_leaves_out_rows_but_no_time(page_of, monkeypatch):
    monkeypatch.setattr("etprof._render.html.MAX_BYTES", 200_000)
    with page_of(trace_bytes(run(*(op(f"op{n}", 1000) for n in range(2000))))) as page:
        assert re.fullmatch(r"\(1,\d+ more\)", column(page, "Operator")[0])
        assert "2.00 ms per run, 100.0%" in page.locator(".lists output").text_content()
        assert "longest" in page.get_by_label("Run", exact=True).text_content()


def test_layers_fold_and_the_theme_switches(page_of):
    with page_of(LAYERS, **LAYERS_FILES) as page:
        assert column(page, "Layer")[0].startswith("~wide")
        wide = page.locator(".layers [title=wide]")
        assert wide.is_visible()
        page.locator(".layers summary").click()
        assert not wide.is_visible()

        def look():
            return page.evaluate("getComputedStyle(document.body).backgroundColor"), pixels(page)

        light = look()
        page.get_by_role("button", name="Light / dark").click()
        assert all(before != after for before, after in zip(light, look(), strict=True))

        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_hostile_names_stay_text_and_every_kind_of_profile_opens(page_of):
    others = ["forms/no_runs.etdump", "forms/legacy.etdp", "backends/vulkan_like.etdump"]
    whole_runs = trace_bytes(run(overhead=5), run(overhead=0, error=1))
    with page_of(hostile_trace(), whole_runs, *(TRACES / name for name in others)) as page:
        assert set(column(page, "Operator")) >= {
            "</script><script>alert(1)</script><!--",
            '"><img src=x onerror=alert(1)>',
            "{{ 7 * 7 }} ${7 * 7}",
        }
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
        assert page.locator(".lists .scroll").first.evaluate("e => e.scrollWidth <= e.clientWidth")
        texts = ["<img src=x", "Only whole runs", "No runs", "planned", "1.20 ms on the GPU"]
        for index, text in enumerate(texts, 1):
            page.get_by_label("Model and method").select_option(index=index)
            assert text in page.locator("article:not([hidden])").inner_text()
