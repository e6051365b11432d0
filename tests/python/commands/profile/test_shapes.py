"""Shapes that the export forbids, shapes that would take too long, and --input_shapes."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from etprof import read
from etprof._measure.workload import load_workload
from etprof._model.shape_limits import read_shape_limits
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.tools import assert_refused

EIGHTS, MASKED, BIG = (MODELS / f"{name}.pte" for name in ("eights", "masked", "big_bounds"))


@pytest.mark.parametrize(
    ("model", "shape", "words"),
    [
        (
            EIGHTS,
            "1x3x20x20",
            "dimension 2 of input 0 is 20, and must be at least 16 and a multiple of 8",
        ),
        (EIGHTS, "1x3x16x8", "dimension 3 of input 0 is 8, and must be at least 16"),
        (EIGHTS, "1x2x16x16", "dimension 1 of input 0 is 2, and must be 3"),
        (MASKED, "1x8,1x9", "input 2 is 9, and must be 8 to go with dimension 1 of input 1"),
    ],
)
def test_a_shape_that_the_export_forbids_is_refused(nothing_runs, model, shape, words):
    assert_refused(run_etprof("profile", model, "--shape", shape), f"--shape {shape}", words)


def test_it_is_refused_wherever_it_stands(nothing_runs):
    Path("samples").mkdir()
    for name, side in (("a", 16), ("b", 20)):
        np.savez(f"samples/{name}.npz", input0=np.ones((1, 3, side, side), np.float32))
    for options in (
        ["--shape", "1x3x16x16", "--shape", "1x3x20x20"],
        ["--inputs", "samples/b.npz"],
        ["--inputs", "samples/a.npz", "--inputs", "samples/b.npz"],
        ["--inputs", "samples"],
    ):
        assert_refused(run_etprof("profile", EIGHTS, *options), "is 20", "eights.etrecord")


@pytest.mark.parametrize(
    ("model", "shape", "shapes"),
    [
        (EIGHTS, "1x3x16x64", [(1, 3, 16, 64)]),
        (MASKED, "1x1", [(1,), (1, 1), (1, 1)]),
        (MASKED, "1,1x9,1x9", [(1,), (1, 9), (1, 9)]),
    ],
)
def test_allowed_shapes_are_taken(model, shape, shapes):
    assert list(load_workload(model, shape=shape).shapes) == shapes


def test_without_its_etrecord_only_the_upper_bounds_are_known():
    assert load_workload(Path(shutil.copy(EIGHTS, ".")), shape="1x3x20x20")


def test_a_size_with_an_offset_and_one_that_is_not_linear():
    sizes = [{"as_expr": {"expr_str": text}} for text in ("s0", "2*s0 - 1", "s0**2")]
    module = {
        "signature": {"input_specs": [{"user_input": {"arg": {"as_tensor": {"name": "x"}}}}]},
        "graph": {"tensor_values": {"x": {"sizes": sizes}}},
    }
    limits = read_shape_limits({"graph_module": module})
    assert limits.fault([(4, 7, 5)]) is None
    assert "is 8, and must be a multiple of 2 plus 1" in limits.fault([(4, 8, 5)])
    assert "is 9, and must be 7 to go with" in limits.fault([(4, 9, 5)])


def test_upper_bounds_that_take_gigabytes_stop_it_at_once(nothing_runs):
    assert_refused(run_etprof("profile", BIG), "8x3x4096x4096", "3.00 GiB", "--shape")


def test_the_same_model_runs_at_a_usual_size():
    result = run_etprof("profile", BIG, "--shape", "1x3x64x64", "--runs", 3, "--device", "host")
    assert "inputs of ones, shaped 1x3x64x64" in unwrapped(result.stdout), result.stderr
    assert "at the peak" in unwrapped(result.stdout)


def run_masked(*flags):
    return run_etprof("executor-runner", "--device", "host", "--model_path", MASKED, *flags)


@pytest.mark.parametrize("elements", [3, 64], ids=["that shape's size", "the largest size"])
def test_executor_runner_takes_input_shapes(elements):
    np.float32([2]).tofile("scale")
    np.arange(elements, dtype=np.float32).tofile("values")
    flags = ["--inputs", "scale,values,values", "--etdump_path", "t.etdump"]
    result = run_masked("--input_shapes=1,1x3,1x3", *flags)
    assert "tensor(sizes=[1, 3], [0., 2., 8.])" in result.stdout, result.stderr
    assert read("t.etdump").capture.contexts[0].shapes == ((1,), (1, 3), (1, 3))


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        ("1x3", "names 1 shape(s)"),
        ("1,1x65,1x65", "does not fit input 1"),
        ("1,3,3", "does not fit input 1"),
        ("1,1xn,1x3", "--input_shapes is 'n'"),
    ],
)
def test_executor_runner_refuses_shapes_that_do_not_fit(shapes, words):
    assert_refused(run_masked("--input_shapes", shapes), words)
