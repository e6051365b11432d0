"""Fitting a user's arrays to a model's inputs, and checking its outputs against them."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from etprof._base.errors import EtprofError
from etprof._measure import small_floats
from etprof._measure.arrays import TensorData, list_samples, read_arrays
from etprof._measure.expected import Expectation
from etprof._measure.workload import load_workload
from support.paths import MODELS

SQUARE = np.arange(4, dtype=np.float32).reshape(2, 2)


def inputs_of(model, *unnamed, **named):
    np.savez("in.npz", *unnamed, **named)
    return load_workload(MODELS / f"{model}.pte", inputs=Path("in.npz")).inputs


@pytest.mark.parametrize(
    "array", [SQUARE, SQUARE.astype(np.float64), SQUARE.astype(">f4"), np.asfortranarray(SQUARE)]
)
def test_arrays_reach_the_model_in_its_own_dtype_and_order(array):
    first, second = inputs_of("add", array, 2 * array)
    assert (first.to_bytes(), second.to_bytes()) == (SQUARE.tobytes(), (2 * SQUARE).tobytes())


def test_names_give_the_order_and_other_arrays_are_ignored():
    first, second = inputs_of("add", Input_1=2 * SQUARE, input0=SQUARE, output0=np.zeros(9))
    assert (first.values[1, 1], second.values[1, 1]) == (3, 6)


@pytest.mark.parametrize("name", ["ouput1", "outputs1", "Otuput_1", "output 1", "out1", "output1 "])
def test_a_near_miss_of_a_name_is_refused(name):
    np.savez("near.npz", input0=SQUARE, output0=SQUARE, **{name: SQUARE})
    with pytest.raises(EtprofError, match=f"near.npz: holds '{name}', which looks like output1"):
        read_arrays(Path("near.npz"), "output")
    assert list(read_arrays(Path("near.npz"), "input")) == [0]


def test_other_names_get_one_note(capsys):
    np.savez("more.npz", input0=SQUARE, output0=SQUARE, input_ids=SQUARE, label1=SQUARE)
    for role in ("input", "output"):
        assert list(read_arrays(Path("more.npz"), role)) == [0]
    [line] = capsys.readouterr().err.splitlines()
    assert "not used: input_ids, label1" in line


def test_a_folder_of_samples():
    with pytest.raises(EtprofError, match=r"holds no \.npz"):
        list_samples(Path())
    for name in ("b.NPZ", "a.npy", "._a.npy", "notes.txt"):
        Path(name).touch()
    assert list_samples(Path()) == [Path("a.npy"), Path("b.NPZ")]
    assert list_samples(Path("a.npy")) == [Path("a.npy")]


def test_a_dynamic_input_may_be_smaller_and_defaults_to_its_largest():
    assert inputs_of("dynamic", np.zeros((3, 8)))[0].values.shape == (3, 8)
    [default] = load_workload(MODELS / "dynamic.pte").inputs
    assert default.values.tolist() == np.ones((32, 8)).tolist()


@pytest.mark.parametrize(
    ("model", "arrays", "message"),
    [
        ("add", {"input0": SQUARE}, "input 1, float32.2,2., is missing"),
        ("add", {"x": SQUARE, "y": SQUARE}, "holds no input0, only: x, y"),
        ("add", {"input1": SQUARE, "input2": SQUARE}, "holds input2, but forward takes 2"),
        ("add", {"input0": SQUARE, "arr_0": SQUARE}, "input0 and arr_0 are the same input"),
        ("add", {"input0": SQUARE.ravel()}, "is float32.4., but the model takes float32.2,2."),
        ("add", {"input0": np.full((2, 2), 1e300)}, r"holds 1e\+300, which does not fit"),
        ("add", {"input0": np.array(["a"])}, "does not hold plain numbers"),
        ("add", {"input0": np.array([{}], object)}, "not a whole .npz file of numeric arrays"),
        ("lookup", {"input0": np.ones((1, 3))}, "is float64.1,3., but the model takes int64"),
        ("lookup", {"input0": np.full((1, 3), 2**63, np.uint64)}, "does not fit"),
        ("dynamic", {"input0": np.ones((33, 8))}, "is float64.33,8., but the model takes"),
    ],
)
def test_inputs_that_do_not_fit(model, arrays, message):
    with pytest.raises(EtprofError, match=f"^in.npz: .*{message}"):
        inputs_of(model, **arrays)


def test_an_npz_cut_or_altered_anywhere_is_read_or_refused():
    np.savez_compressed("whole.npz", SQUARE, SQUARE)
    whole, damaged = Path("whole.npz").read_bytes(), Path("damaged.npz")
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            damaged.write_bytes(content)
            try:
                inputs = load_workload(MODELS / "add.pte", inputs=damaged).inputs
            except EtprofError as error:
                assert str(error).startswith("damaged.npz: ")
            else:
                assert [each.to_bytes() for each in inputs] == [SQUARE.tobytes()] * 2


def test_a_npy_file_with_an_altered_header_is_read_or_refused():
    """Unlike an .npz, it has no checksum to stop it before NumPy parses the header."""
    np.save("whole.npy", SQUARE)
    whole, damaged = Path("whole.npy").read_bytes(), Path("damaged.npy")
    for at, byte in product(range(whole.index(b"}") + 1), b"({['\n\t,b9"):
        damaged.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
        try:
            assert list(read_arrays(damaged, "input")) == [0]
        except EtprofError as error:
            assert str(error).startswith("damaged.npy: ")


def test_bfloat16_rounds_to_the_nearest_even():
    values = np.array([1 + 2**-8, 1 + 3 * 2**-8, -np.inf, np.nan], np.float32)
    back = TensorData.from_bytes("bfloat16", (4,), TensorData("bfloat16", values).to_bytes())
    np.testing.assert_array_equal(back.values, [1, 1 + 2**-6, -np.inf, np.nan])


@pytest.mark.parametrize("dtype", sorted(small_floats.NAMES - {"bfloat16"}))
def test_float8_is_read_and_rounded_as_pytorch_does(dtype):
    with np.load(MODELS / "options" / "float8.npz") as right:
        values, between, rounded = (right[f"{dtype}{end}"] for end in ("", "_between", "_rounded"))
    np.testing.assert_array_equal(small_floats.decode(dtype, bytes(range(256))), values)
    assert small_floats.encode(dtype, between) == rounded.tobytes()
    np.testing.assert_array_equal(
        small_floats.decode(dtype, small_floats.encode(dtype, values)), values
    )
    too_large = small_floats.decode(dtype, small_floats.encode(dtype, np.array([1e6, -np.inf])))
    assert not np.isfinite(too_large).any()


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "tolerances", "difference"),
    [
        ("float32", [1.00005, np.nan], [1, np.nan], (None, None), None),
        ("float32", [1, 2.5], [1, 2], (None, None), "1 of 2 elements.*at .1. it is 2.5, not 2"),
        ("float32", [9, np.nan], [1, 2], (None, None), "at .1. it is nan"),
        ("float32", [1.4], [1], (0.5, None), None),
        ("float32", [1.00005], [1], (0, 0), "rtol 0, atol 0"),
        ("float32", [1, 1], [[1, 1]], (None, None), r"has shape \[2\], not the expected \[1, 2\]"),
        ("float32", 2, 1, (None, None), "it is 2.0, not 1"),
        ("float16", [1.001], [1], (None, None), None),
        ("int64", [1001], [1000], (0.5, None), "it is 1001, not 1000"),
        ("int64", [2**60 + 1], [2**60], (None, None), "1 of 1 elements"),
        ("uint8", [4], [5], (None, 1), None),
        ("bool", [True], [False], (None, None), "it is True, not False"),
    ],
)
def test_outputs(dtype, actual, expected, tolerances, difference):
    expectation = Expectation({0: np.array(expected)}, *tolerances)
    found = expectation.differences([TensorData(dtype, np.array(actual, dtype))])
    assert len(found) == (difference is not None)
    assert all(re.search(difference, sentence) for sentence in found)
