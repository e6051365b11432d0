"""The report's page in Chromium, by mouse, touch and keyboard. Its numbers are the JSON's."""

import json
import re
from contextlib import contextmanager
from itertools import groupby

import pytest

from etprof import read, schema
from etprof._base.units import duration
from etprof._document.report.lists import share_text
from support.browser import opened, wait_until_shown
from support.paths import MODELS, TRACES
from support.sample_traces import LAYERS, LAYERS_FILES, MINILM, hostile_trace
from support.traces import delegate, kernel, op, repeated, run, trace_bytes

LIST = "[data-state=by] .table"
TREE = ".tree"
GROWTH = "[data-state=run] .table"
CHART, TIMELINE = "[data-widget=chart]", "[data-widget=timeline]"
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
LLAMA = TRACES / "explain/llama_custom.etdump"
LLAMA_FILES = {"model": MODELS / "llama_custom.pte", "etrecord": MODELS / "llama_custom.etrecord"}


@pytest.fixture
def page_of(browser, rendered, tmp_path):
    @contextmanager
    def open_page(*traces, device=None, **options):
        path = tmp_path / "report.html"
        path.write_text(rendered(*traces, form="html", **options), "utf-8")
        assert path.stat().st_size < 10_000_000
        with opened(browser, path, **device or {}) as page:
            yield page

    return open_page


@pytest.fixture
def json_of(rendered):
    return lambda *traces, **options: json.loads(rendered(*traces, form="json", **options))


def column(page, title, table=LIST):
    """The cells that are shown, without their small print."""
    index = page.locator(f"{table} th").all_text_contents().index(title)
    cells = page.locator(f"{table} tbody tr:not([hidden]) td:nth-child({index + 1})")
    return cells.evaluate_all(
        "all => all.map(td => [...td.childNodes].map(node => node.data ?? '').join(''))"
    )


def row_of(page, text, table=LIST):
    return page.locator(f"{table} tbody tr:not([hidden])", has_text=text).first


def total(page):
    return page.locator(".search output").text_content().partition(": ")[2]


def amount(report, rows):
    time = usual(rows)
    assert time > 0
    return f"{duration(time)}, {share_text(time / usual(report['rows']))} of a usual run"


def usual(rows):
    return sum(row["usual_ns"] for row in rows)


def pixels(page, plot=TIMELINE):
    """A picture of it, once what is pending has been drawn."""
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.locator(f"{plot} canvas").evaluate("canvas => canvas.toDataURL()")


def view(page, plot=TIMELINE):
    """The first and the last nanosecond, or run, as the plot labels them."""
    units = {"": 1, "ns": 1, "µs": 1e3, "ms": 1e6}
    label = page.locator(f"{plot} output").text_content().replace(",", "")
    return [float(n) * units[unit] for n, unit in re.findall(r"([\d.]+)(?: (ns|µs|ms))?", label)]


def place(page, plot, across, down):
    """A point of the window, from shares of the plot's width and height."""
    area = page.locator(f"{plot} .u-over")
    area.evaluate("area => area.scrollIntoView({block: 'center'})")
    box = area.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def bar(page, label):
    """The point of the window where the chosen run's first bar with this label is drawn."""
    left, top = place(page, TIMELINE, 0, 0)
    x, y = page.locator(TIMELINE).evaluate(
        """(node, label) => {
            const timeline = widgetOf(node);
            const isIt = (n) => timeline.content.slices[n].label.startsWith(label);
            return timeline.position([0, timeline.tracks[0].slice.findIndex(isIt)]);
        }""",
        label,
    )
    return left + x, top + y


def verdict(page):
    return " ".join(page.locator("[data-state=run] .verdict").inner_text().split())


def swipe(page, *fingers):
    """Each finger is where it touches down and where it lifts."""
    session = page.context.new_cdp_session(page)
    for step in range(6):
        points = [
            {"x": x + (to_x - x) * step / 5, "y": y + (to_y - y) * step / 5, "id": n}
            for n, ((x, y), (to_x, to_y)) in enumerate(fingers)
        ]
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.evaluate("new Promise(requestAnimationFrame)")


@pytest.fixture(scope="module")
def spike():
    """A thousand runs of about 60 µs. In run 613, `softmax` takes 200 µs more."""

    def one(number):
        extra = 200_000 * (number == 613)
        gemm = kernel("Fully Connected (NC, F32) GEMM #1", 40_000 + 1000 * (number * 37 % 11))
        return run(delegate(gemm), op("softmax", 5000 + extra), op("add", 10_000 + number))

    return trace_bytes(*map(one, range(1, 1001)))


def test_one_click_on_a_spike_names_the_operator_that_was_slow(page_of, json_of, spike):
    expected = json_of(spike, run="613")["profiles"][0]["run"]
    with page_of(spike, run="5") as page:
        assert verdict(page).startswith("Run 5 took")
        # A hand misses by a few runs, and does not reach the tip.
        page.mouse.click(*place(page, CHART, 0.607, 0.4))
        assert verdict(page) == " ".join(expected["notes"])
        assert "softmax.out at instruction 1 added 200 µs" in verdict(page)
        assert column(page, "Operator", GROWTH) == [row["label"] for row in expected["rows"]]
        assert column(page, "Usual", GROWTH) == [duration(r["usual_ns"]) for r in expected["rows"]]

        # The usual run lies below, on the same scale, so it ends long before.
        assert view(page) == pytest.approx([0, expected["duration_ns"]], rel=0.01)
        page.mouse.move(*bar(page, "softmax.out"))
        assert (
            page.locator("#tooltip")
            .text_content()
            .startswith("softmax.out\n205 µs\nusually 5.00 µs")
        )
        page.mouse.move(*place(page, TIMELINE, 0.1, 0.7))
        assert page.locator("#tooltip").is_visible()
        page.mouse.move(*place(page, TIMELINE, 0.6, 0.7))
        assert page.locator("#tooltip").is_hidden()

        page.locator(TIMELINE).get_by_label("Zoom in", exact=True).click()
        page.locator(TIMELINE).get_by_label("Zoom in", exact=True).click()
        zoom = view(page)
        page.get_by_label("Run", exact=True).select_option(index=2)
        assert view(page)[0] == 0 < zoom[0], "each run opens whole"
        page.go_back()
        assert (verdict(page)[:7], view(page)) == ("Run 613", zoom)


def test_the_slowest_runs_have_timelines_and_any_other_says_that_it_has_none(page_of, spike):
    times = read(spike).to_pandas().query("name == 'Method::execute'")["duration_ns"].tolist()
    slowest = sorted(range(1, 1001), key=lambda number: -times[number - 1])[:20]
    with page_of(spike) as page:
        listed = page.locator("select option").evaluate_all("all => all.map(o => +o.value)")
        assert listed[:20] == slowest
        absent = next(number for number in range(2, 1000) if number not in listed)
        page.locator(f"{CHART} .canvas").focus()
        page.goto(f"{page.url}#run=1")
        for _ in range(absent):
            page.locator(f"{CHART} .canvas").press("ArrowRight")
        assert "no details on this page" in page.locator("#tooltip").text_content()
        assert "has details" in page.locator(f"{CHART} .legend").inner_text()
        page.keyboard.press("Enter")
        assert f"etprof report --run {absent}" == page.locator(".chosen .note code").text_content()
        assert page.get_by_label("Run", exact=True).input_value() == str(absent)


def test_runs_are_labelled_truly_and_every_failure_is_marked(page_of):
    times = [(90, 0), (10, 0), (20, 0), (5, 1), (6, 1)]
    with page_of(trace_bytes(*(run(op("add", ns), error=error) for ns, error in times))) as page:
        assert page.locator("select option").all_text_contents() == [
            "Run 1: 90 ns, slowest, first",
            "Run 3: 20 ns",
            "Run 2: 10 ns, typical",
            "Run 5: 6 ns, failed",
            "Run 4: 5 ns, failed",
        ]
        assert "failed" in page.locator(f"{CHART} .legend").inner_text()
        page.mouse.click(*place(page, CHART, 0.9, 0.94))
        assert verdict(page).startswith("Run 5 failed after 6 ns")


def test_a_search_finds_what_the_page_shows_and_its_total_is_true(page_of, json_of):
    report = json_of(LLAMA, **LLAMA_FILES)
    rows, layers = report["rows"], {each["name"]: each for each in report["profiles"][0]["layers"]}
    layer = next(name for name in layers if name.endswith("layers.1"))
    source = next(row["source"] for row in rows if row["source"])
    searches = {
        "layers.1": [{"usual_ns": layers[layer]["usual_total_ns"]}],
        "~feed_forward": [row for row in rows if "feed_forward" in (row["layer"] or "")],
        source.rpartition("/")[2]: [row for row in rows if row["source"] == source],
        "instruction 33": [r for r in rows if (r["instruction_id"], r["role"]) == (33, "operator")],
    }
    with page_of(LLAMA, **LLAMA_FILES) as page:
        for words, found in searches.items():
            page.get_by_role("searchbox").fill(words)
            assert total(page) == amount(report, found), words
            assert column(page, "Operator")
        page.get_by_role("searchbox").fill("gate")
        assert not any("DELEGATE" in name for name in column(page, "Operator"))

        # A type is partly in the layer, and shows only that part.
        page.get_by_role("searchbox").fill("layers.1")
        for tab in ("Type", "Partition", "Source line", "Operator"):
            page.locator(".tabs").get_by_role("button", name=tab).click()
            shares = [float(text.rstrip("%")) for text in column(page, "Share")]
            whole = 100 * layers[layer]["usual_total_ns"] / usual(rows)
            assert sum(shares) == pytest.approx(whole, abs=0.06 * len(shares)), tab


def test_a_layer_a_source_line_a_row_and_a_slice_select_each_other(page_of, json_of):
    report = json_of(LAYERS, **LAYERS_FILES)
    wide = [row for row in report["rows"] if row["layer"] == "wide"]
    with page_of(LAYERS, **LAYERS_FILES) as page:
        whole = pixels(page)
        row_of(page, "wide", TREE).click()
        assert total(page) == amount(report, wide)
        assert set(column(page, "Layer")) == {"~wide"}
        assert pixels(page) != whole

        page.locator(".tabs").get_by_role("button", name="Source line").click()
        assert column(page, "Source") == [wide[0]["source"]]
        row_of(page, wide[0]["source"]).click()
        assert "wide" in " ".join(page.locator(f"{TREE} .related").all_inner_texts())

        page.get_by_role("button", name="Clear").click()
        assert pixels(page) == whole

        page.locator(".tabs").get_by_role("button", name="Operator").click()
        page.mouse.click(*bar(page, "Convolution"))
        label = page.locator("#tooltip").text_content().partition("\n")[0]
        assert label in page.locator(f"{LIST} .selected").inner_text()


def test_a_finding_and_its_rows_select_each_other(page_of, json_of):
    trace = trace_bytes(*[run(op("mm", 3_000_000), op("add", 1000), op("convolution", 50_000))] * 3)
    report = json_of(trace)
    with page_of(trace) as page:
        page.locator(".finding", has_text="delegate").click()
        assert column(page, "Operator") == ["mm.out", "convolution.out"]
        assert total(page) == f"can save up to {duration(usual(report['rows'][:2]))}"
        page.get_by_role("button", name="Clear").click()
        for name, findings in (("mm.out", 1), ("add.out", 0)):
            row_of(page, name).click()
            assert page.locator(".finding.related").count() == findings


def test_a_total_stays_true_when_the_list_is_cut(page_of, json_of, monkeypatch):
    monkeypatch.setattr("etprof._document.report.page._MAX_ROWS", 10)
    steps = [op("mm" if n % 4 else "add", 1000 + n) for n in range(100)]
    traces = [trace_bytes(run(*steps))] * 3
    report = json_of(traces[0])
    with page_of(*traces) as page:
        page.get_by_role("searchbox").fill("add")
        assert total(page) == amount(report, [r for r in report["rows"] if r["type"] == "add"])
        assert column(page, "Operator") == ["(91 more)", "add.out", "add.out"]
        assert column(page, "p50")[0] == duration(sum(range(1000, 1092, 4)))


def test_back_a_reload_and_a_link_give_the_same_page(page_of):
    def shown():
        wait_until_shown(page)
        inputs = page.locator("select, input").evaluate_all("all => all.map(each => each.value)")
        # The pointers to what is off screen come last, and depend on where the page is scrolled to.
        return inputs, re.split("\n[↑↓] ", page.locator("main").inner_text())[0], pixels(page)

    with page_of(LAYERS, MINILM) as page:
        steps = [
            lambda: page.get_by_label("Model and method").select_option(index=1),
            lambda: page.get_by_label("Run", exact=True).select_option(index=3),
            lambda: page.get_by_role("searchbox").press_sequentially("wh"),
            lambda: page.locator(".tabs").get_by_role("button", name="Type").click(),
            lambda: row_of(page, "where").click(),
            lambda: page.locator(LIST).get_by_role("button", name="Calls").click(),
        ]
        pages = [shown()]
        for step in steps:
            step()
            pages.append(shown())
        assert len({str(each) + page.url for each in pages}) >= len(steps)
        page.reload()
        assert shown() == pages.pop()
        while pages:
            page.go_back()
            assert shown() == pages.pop()
        page.goto(f"{page.url}#view=x&run=x&pick=x&by=x&t1=99&z2=a,b&q=%5B%28%5C")
        assert total(page) == "nothing matches"


def test_sorting_starts_at_the_top_and_the_charts_zoom_back(page_of):
    with page_of(MINILM) as page:
        scroller = page.locator(f"{LIST} .scroll")
        for descending in (True, False):
            scroller.evaluate("box => box.scrollTop = 900")
            page.locator(LIST).get_by_role("button", name="Instr").click()
            instructions = [int(text) for text in column(page, "Instr") if text]
            assert instructions == sorted(instructions, reverse=descending)
            assert (len(set(instructions)) > 10, scroller.evaluate("b => b.scrollTop")) == (True, 0)
        page.get_by_role("button", name="Show 162 more").click()
        assert len(column(page, "Instr")) == 362
        page.locator(".tabs").get_by_role("button", name="Partition").click()
        names = column(page, "Partition")
        assert (len(set(names)), names[1][:9]) == (len(names), "XNNPACK #")

        for plot in (CHART, TIMELINE):
            first, last = view(page, plot)
            page.mouse.move(*place(page, plot, 0.5, 0.5))
            page.mouse.down()
            page.mouse.move(*place(page, plot, 0.75, 0.5))
            page.mouse.up()
            page.mouse.move(0, 0)
            zoomed = view(page, plot)
            assert zoomed == pytest.approx([last / 2, last * 3 / 4], rel=0.11)
            light = pixels(page, plot)
            page.get_by_role("button", name="Light / dark").click()
            assert (pixels(page, plot) != light, view(page, plot)) == (True, zoomed)
            page.get_by_role("button", name="Light / dark").click()
            assert pixels(page, plot) == light
            page.locator(plot).get_by_role("button", name="Reset").click()
            assert view(page, plot) == [first, last]

        page.get_by_role("button", name="Light / dark").click()
        page.reload()
        assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"


def test_the_keyboard_reaches_runs_slices_rows_and_layers(page_of):
    def tab_to(selector, key="Tab"):
        for _ in range(60):
            page.keyboard.press(key)
            if page.evaluate("s => document.activeElement.matches(s)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with page_of(LAYERS, **LAYERS_FILES) as page:
        second = page.locator("select option").nth(1).get_attribute("value")
        tab_to(f"{CHART} .canvas")
        press("ArrowUp", "ArrowDown", "Enter")
        assert verdict(page).startswith(f"Run {second} took")

        tab_to(f"{TIMELINE} .canvas")
        _, length = view(page)
        press("ArrowDown", "ArrowDown", "ArrowDown", "Enter")
        assert re.search(r"Convolution.*\n.*\nusually", page.locator("#tooltip").text_content())
        assert "Convolution" in page.locator(f"{LIST} .selected").inner_text()
        press("+", "Shift+ArrowRight")
        assert view(page)[1] - view(page)[0] == pytest.approx(length / 2, rel=0.02)

        tab_to(f"{TREE} tr", key="Shift+Tab")
        assert page.locator("#tooltip").is_hidden()
        press("Escape", "ArrowDown", "Enter")
        assert page.locator(".search output").text_content().startswith("Layer wide: ")
        press("ArrowUp", "ArrowLeft")
        assert column(page, "Layer", TREE) == ["~(root)", "(unplaced)"]


def test_a_phone_taps_pans_and_pinches_and_sees_names_beside_times(page_of):
    with page_of(LLAMA, **LLAMA_FILES, device=PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for table in page.locator(".scroll").all():
            assert table.evaluate("box => box.scrollWidth <= box.clientWidth")
        assert page.locator(f"{LIST} th:visible").all_text_contents() == [
            "Share",
            "p50",
            "Operator",
        ]
        assert page.locator(f"{TIMELINE} output").bounding_box()["height"] < 25

        def at(across):
            return place(page, TIMELINE, across, 0.5)

        _, length = view(page)
        swipe(page, (at(0.4), at(0.3)), (at(0.6), at(0.7)))
        start, end = view(page)
        assert end - start == pytest.approx(length / 2, rel=0.15)
        swipe(page, (at(0.6), at(0.4)))
        assert view(page)[0] - start == pytest.approx((end - start) / 5, rel=0.15)

        page.touchscreen.tap(*place(page, TIMELINE, 0.5, 0.2))
        assert page.locator("#tooltip").text_content().startswith("Method::execute")
        assert page.locator("#tooltip").is_visible()
        page.get_by_role("button", name="Clear").tap()
        assert page.locator("#tooltip").is_hidden()
        row_of(page, "custom_sdpa").tap()
        assert "custom_sdpa" in page.locator(".search output").text_content()


def test_each_group_has_its_own_view(page_of, json_of):
    prompt, token = run(op("mm", 9000), tag="prompt"), run(op("add", 100), tag="token")
    trace = trace_bytes(prompt, token, token, prompt, token)
    groups = json_of(trace)["profiles"][0]["groups"]
    table = ".table:has([data-choice])"
    with page_of(trace) as page:
        assert column(page, "p50", table) == [duration(group["p50_ns"]) for group in groups]
        assert column(page, "Operator")[0] == "mm.out"
        row_of(page, "token", table).click()
        assert column(page, "Operator")[0] == "add.out"
        assert page.locator(".tiles .value").all_text_contents()[:2] == ["3", "100 ns"]
        assert view(page, CHART) == [2, 5]
        assert page.evaluate("document.activeElement.ariaLabel") == "Group"


def test_a_million_events_fit_a_small_page_that_works(page_of, json_of):
    data = repeated((TRACES / "runtime/encoder_xnnpack.etdump").read_bytes(), 312)
    assert len(read(data).events) > 1_000_000
    report = json_of(data)
    with page_of(data) as page:
        assert page.locator(".tiles .value").first.text_content() == "3,120"
        page.get_by_role("searchbox").fill("softmax")
        assert total(page) == amount(report, [r for r in report["rows"] if "softmax" in r["kind"]])
        assert len(column(page, "Operator")) == 4


def test_the_one_slow_run_among_very_many_is_on_the_page(page_of):
    usual, slow = run(op("add", 100)), run(op("add", 77_000))
    data = repeated(trace_bytes(usual, usual, slow, *[usual] * 997), 30)
    with page_of(data) as page:
        times = json.loads(page.locator(CHART).get_attribute("data-json"))["series"][0]["y"]
        assert (len(times) < 29_000, times.count(77_000)) == (True, 30)
        assert verdict(page).startswith("Run 3 took 77.0 µs")


def test_a_page_that_is_too_large_leaves_out_rows_but_no_time(page_of, monkeypatch):
    monkeypatch.setattr("etprof._document.report.page.MAX_BYTES", 1)
    with page_of(trace_bytes(run(*(op(f"op{n}", 1000) for n in range(50))))) as page:
        assert column(page, "Operator")[-1] == "(47 more)"
        assert column(page, "p50")[-1] == "46.0 µs"


def test_hostile_names_stay_text_and_every_kind_of_profile_opens(page_of):
    others = ["forms/no_runs.etdump", "forms/legacy.etdp", "backends/vulkan_like.etdump"]
    whole_runs = trace_bytes(run(overhead=5), run(overhead=0, error=1), level="runs")
    counted = trace_bytes(run(op("add", 5), fate="counted"), slower_than_ns=99)
    with page_of(hostile_trace(), whole_runs, counted, *(TRACES / n for n in others)) as page:
        assert set(column(page, "Operator")) >= {
            "</script><script>alert(1)</script><!--",
            '"><img src=x onerror=alert(1)>',
            "{{ 7 * 7 }} ${7 * 7}",
        }
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        assert page.locator(f"{LIST} .scroll").evaluate("e => e.scrollWidth <= e.clientWidth")
        texts = ["<img src=x", "Only whole runs", "0 of the 1", "No runs", "planned", "on the GPU"]
        for index, text in enumerate(texts, 1):
            page.get_by_label("Model and method").select_option(index=index)
            assert text in page.locator("main > div > .chosen").inner_text()


def test_layers_are_ranked_by_the_usual_run_whatever_one_run_suffered(page_of, json_of):
    dump = schema.deserialize(LAYERS, schema.current.ETDump)
    events = [
        each.profile_event
        for each in [r for r in dump.run_data if r.name == "Execute"][-1].events
        if each.profile_event
    ]
    struck_at = next(event.end_time for event in events if event.name == "native_call_mean.out")
    for event in events:
        event.end_time += 10**9 * (event.end_time >= struck_at)
    trace = schema.serialize(dump)
    layers = json_of(trace, **LAYERS_FILES)["profiles"][0]["layers"]
    assert max(layers, key=lambda layer: layer["self_ns"])["name"] == "(root)"
    wide = next(layer for layer in layers if layer["name"] == "wide")
    with page_of(trace, **LAYERS_FILES) as page:
        assert "The slowest layer is wide" in page.locator(".verdict").first.inner_text()
        slowest = ".beside > :first-child .table"
        assert column(page, "Layer", slowest)[0] == "~wide"
        assert column(page, "p50", slowest)[0] == duration(wide["usual_ns"])
        assert column(page, "p50", TREE)[1] == duration(wide["usual_ns"])


def test_the_timeline_lights_zooms_to_and_chooses_only_what_a_bar_stands_for(page_of):
    gemm = kernel("Fully Connected (NC, F32) GEMM #1", 4_000_000)
    steps = delegate(gemm, unexplained=10), op("mm", 8_000_000, 500), op("add", 4_000_000, 500)

    def lit():
        return page.locator(TIMELINE).evaluate(
            """node => widgetOf(node).content.slices
                .filter(({key}) => widgetOf(node).isLit(key)).map(({label}) => label)"""
        )

    with page_of(trace_bytes(*[run(*steps)] * 3)) as page:
        assert "OPERATOR_CALL" not in lit()
        page.mouse.click(*bar(page, "DELEGATE_CALL"))
        assert page.locator(".search output").text_content().startswith("XNNPACK #1: 4.00 ms")
        page.mouse.click(*bar(page, "mm.out"))
        assert (lit(), total(page)) == (["mm.out"], "8.00 ms, 50.0% of a usual run")
        page.get_by_role("button", name="Zoom to selection").click()
        assert view(page) == pytest.approx([3.6e6, 12.4e6], rel=0.01)
        page.locator(TIMELINE).get_by_label("Pan right").click()
        assert view(page) == pytest.approx([7.2e6, 16e6], rel=0.01)
        page.locator(".tabs").get_by_role("button", name="Partition").click()
        page.get_by_role("button", name="Clear").click()
        assert column(page, "Partition") == ["(outside delegates)", "XNNPACK #1"]


def test_a_search_finds_a_kind_and_no_hidden_class(page_of, json_of):
    trace = TRACES / "runtime/encoder_xnnpack.etdump"
    files = {
        "model": MODELS / "encoder_xnnpack.pte",
        "etrecord": MODELS / "encoder_xnnpack.etrecord",
    }
    report = json_of(trace, **files)
    rows = report["rows"]
    assert "MultiheadAttention" in {layer["module"] for layer in report["profiles"][0]["layers"]}
    with page_of(trace, **files) as page:
        page.get_by_role("searchbox").fill("matmul")
        assert total(page) == amount(report, [row for row in rows if row["kind"] == "matmul"])
        page.get_by_role("searchbox").fill("FULLY gemm")
        assert total(page) == amount(
            report, [r for r in rows if r["name"].startswith("Fully Conn")]
        )
        page.get_by_role("searchbox").fill("mul")
        shown = [row for row in rows if re.search(r"\bmul", row["label"], re.IGNORECASE)]
        assert total(page) == amount(report, shown)
        time, share = total(page).removesuffix(" of a usual run").split(", ")
        assert f"take {time}, or {share}" in page.locator(f"{LIST} .foot").inner_text()


def test_a_finding_has_one_figure_and_its_keys_work(page_of):
    runs = [run(op("mm", ms * 10**6), op("add", 1000)) for ms in (90, 3, 3, 8, 3)]
    with page_of(trace_bytes(*runs)) as page:
        finding = page.locator(".finding[data-key]")
        finding.press("Space")
        assert finding.locator(".saving").inner_text().startswith("3.00 ms")
        assert (total(page), column(page, "p50")) == ("can save up to 3.00 ms", ["3.00 ms"])
        assert "no-delegate" not in page.inner_text("main")
        assert finding.locator("code").all_text_contents() == ["etprof tune"]
        page.get_by_role("button", name="Clear").press("Enter")
        assert (total(page), page.evaluate("document.activeElement.textContent")) == ("", "Clear")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["laptop", "phone"])
def test_a_click_stays_put_keeps_the_layers_filter_and_points_off_screen(page_of, device):
    def click_in_place(row):
        row.evaluate("row => row.scrollIntoView({block: 'center'})")
        top = row.bounding_box()["y"]
        row.click()
        assert row.bounding_box()["y"] == pytest.approx(top, abs=1)

    with page_of(LLAMA, **LLAMA_FILES, device=device) as page:
        everything = column(page, "Operator")
        click_in_place(page.locator(f"{TREE} [data-key='layer:layers']"))
        in_layer = column(page, "Operator")
        assert len(in_layer) < len(everything)
        page.locator(".elsewhere").get_by_role("button", name="Timeline").click()
        page.locator(".elsewhere").get_by_role("button", name="Timeline").wait_for(state="hidden")
        assert 0 < page.locator(TIMELINE).bounding_box()["y"] < page.viewport_size["height"]

        click_in_place(page.locator(f"{LIST} tbody tr:not([hidden])").nth(2))
        assert column(page, "Operator") == in_layer
        assert page.locator(".search output").text_content().startswith("Layer layers and ")

        page.get_by_role("button", name="Clear").click()
        if not device:
            page.locator(LIST).get_by_role("button", name="Layer").click()
            names = [name for name in column(page, "Layer") if name]
            assert {name[0] == "~" for name in names} == {True, False}
            runs = [name for name, _ in groupby(name.lstrip("~") for name in names)]
            assert len(runs) == len(set(runs))
