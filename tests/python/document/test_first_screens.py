"""Every page answers on its first screen: on a laptop and on a phone, in light and in dark."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from etprof._commands.layer_errors import ranking
from support.browser import opened
from support.in_process import run_etprof
from support.llms import QUICK
from support.paths import MODELS, ROOT
from support.sample_traces import LAYERS, LAYERS_FILES
from support.traces import op, run, write_trace

SCREENS = (1280, 720), (390, 740)
DETECTORS = [MODELS / "accuracy" / name for name in ("detector.pte", "detector_int8.pte")]

#: Where the answer and the first picture lie, and what would need scrolling sideways.
MEASURE = """() => {
    const shown = (selector) => [...document.querySelectorAll(selector)].filter(n => n.offsetWidth);
    const [answer] = shown(".verdict, .tiles");
    const [picture] = shown("canvas, .interval, td.bar");
    const brightness = (color) => Math.max(...color.match(/[\\d.]+/g).slice(0, 3));
    const ink = getComputedStyle(answer.querySelector("h2, .value")).color;
    const paper = getComputedStyle(document.body).backgroundColor;
    return {
        text: answer.innerText,
        answerEnds: answer.getBoundingClientRect().bottom,
        pictureStarts: picture?.getBoundingClientRect().top,
        width: document.documentElement.scrollWidth,
        tooWide: shown(".scroll").filter(box => box.scrollWidth > box.clientWidth)
            .map(box => box.querySelector("thead").innerText),
        isInkBrighter: brightness(ink) > brightness(paper),
    };
}"""


def write(*arguments):
    result = run_etprof(*arguments, "-o", "page.html")
    assert result.returncode in (0, 1), result.stderr


def report():
    write("report", LAYERS, "--model", LAYERS_FILES["model"])


def inspect():
    write("inspect", MODELS / "llama_plain.pte")


def compare():
    for side, ns in ("old", 1_000_000), ("new", 1_500_000):
        Path(side).mkdir()
        for n in range(8):
            runs = [run(op("mm", ns + 1000 * n), op("add", 50_000))] * 8
            write_trace(Path(side, f"{n}.etdump"), *runs, capture_id=f"{ns + n:032x}")
    write("compare", "old", "new", "--fail-above", 10)


def accuracy():
    Path("samples").mkdir()
    for n, image in enumerate(np.random.default_rng(0).random((6, 1, 3, 32, 32), np.float32)):
        np.save(f"samples/{n}.npy", image)
    write("compare", *DETECTORS, "--inputs", "samples", "--min-sqnr", 40, "--time-limit", 0)


def sweep():
    shapes = "--shape", "256x256", "--shape", "1x256"
    write("profile", MODELS / "similarity.pte", *shapes, "--runs", 3, "--threads", 1)


def llm():
    write("llm", MODELS / "llama_plain.pte", *QUICK, "-p", 8, "-n", 4)


def fleet(*options):
    shutil.unpack_archive(ROOT / "tests/fleets/planted.tar.xz", filter="data")
    write("fleet", "planted", *options)


def release():
    fleet("--after", "2.1", "--fail-above", 10)


def layer_errors():
    name = "distilbert.transformer.layer.{}.attention.out_lin"
    layers = [
        ranking.Layer(name.format(n), "linear", "modeling.py:210", "", 0.5 ** (n + 1), 20 + n, 40)
        for n in range(12)
    ]
    found = ranking.Ranking(tuple(layers), ("0.npz",), 1, "host", 17.0, 17.2, 40.0, None, 120.0)
    Path("page.html").write_bytes(ranking.render(found, "html", 10))


@pytest.mark.parametrize(
    ("make", "answer"),
    [
        (report, "slowest layer is wide"),
        (inspect, "1.04 MiB of planned memory"),
        (compare, r"Slower: \+4\d"),
        (accuracy, "DISAGREE.* channels 4 to 9"),
        (sweep, "1x256"),
        (llm, "tok/s"),
        (fleet, "slowest|times"),
        (release, "Galaxy A54"),
        (layer_errors, "layer.0.attention.out_lin adds the most error"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_answer_and_its_picture_need_no_scrolling(browser, empty_folder, make, answer):
    make()
    with opened(browser, Path("page.html").absolute()) as page:
        for width, height in SCREENS:
            page.set_viewport_size({"width": width, "height": height})
            for scheme in "light", "dark":
                page.emulate_media(color_scheme=scheme)
                page.evaluate("new Promise(requestAnimationFrame)")
                found = page.evaluate(MEASURE)
                assert re.search(answer, found["text"]), found
                assert found["answerEnds"] <= found["pictureStarts"] < height, (width, found)
                assert (found["width"], found["tooWide"]) == (width, [])
                assert found["isInkBrighter"] == (scheme == "dark")
