"""State, written inputs, branches and the like, with the real PyTorch and the real runtime."""

import json

import pytest

from commands.tune.tuning import ON_HOST, tune
from etprof._pytorch.link import PyTorchError
from support.in_process import run_etprof, unwrapped
from support.tools import assert_refused


@pytest.fixture
def tuned(pytorch, exports, tmp_path):
    def run(name, *options, samples=None):
        options = ["-o", tmp_path / "fast.pte", "--format", "json", *options]
        return json.loads(
            tune(exports / f"{name}.pt2", exports / (samples or name), *options).stdout
        )

    return run


def test_state_keeps_its_first_values_in_every_run(tuned):
    found = tuned("decay")
    assert found["accuracy"]["runs"] == 4 + 64
    assert found["sqnr_db"] > 100


def test_a_cache_is_quantised_only_on_sequences_that_fill_it(tuned):
    found = tuned("cached", "--min-sqnr", 30)
    assert found["float_share"] == 1
    assert any("fill 1 of the 40 places" in note for note in found["notes"])
    found = tuned("cached", "--min-sqnr", 30, samples="sentences")
    assert [step["left_out"] for step in found["steps"] if step["kept"]] == [["key"]], found[
        "steps"
    ]
    assert found["accuracy"]["runs"] == 25 and 30 < found["sqnr_db"] < 60


def test_an_input_that_the_model_writes_is_an_output(tuned):
    found = tuned("writes_input", "--min-sqnr", 60)
    assert [step["outcome"] for step in found["steps"]] == ["inaccurate"]
    assert found["accuracy"]["outputs"][0]["written_input"] == 1


def test_a_recurrent_layer_is_quantised(tuned):
    found = tuned("gru", "--min-sqnr", 20, "--max-size", "1MiB")
    assert (found["float_share"], found["max_size_bytes"]) == (0, 1 << 20)
    assert 20 < found["sqnr_db"] < 70


def test_a_branch_is_quantised_if_a_sample_takes_it(tuned):
    found = tuned("gated", "--min-sqnr", 30)
    assert (found["float_share"], found["steps"][0]["left_out"]) == (0.5, ["rare"])
    assert 30 < found["sqnr_db"] < 70


def test_a_model_with_branches_is_written_without_a_record(tuned, tmp_path):
    (tmp_path / "fast.etrecord").write_text("of an older model")
    found = tuned("branches")
    assert found["sqnr_db"] > 100 and found["files"]["etrecord"] is None
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fast.pte", "fast.tune.py"]


@pytest.mark.parametrize(
    ("name", "said"),
    [("all_nan", ["only NaN", "no step could be judged"]), ("doubled", ["2 * Dim", "Dim.AUTO"])],
)
def test_exports_that_cannot_be_tuned_are_explained(pytorch, exports, tmp_path, name, said):
    options = ["--inputs", exports / name, "-o", tmp_path / "fast.pte", *ON_HOST]
    assert_refused(run_etprof("tune", exports / f"{name}.pt2", *options), f"{name}.pt2", *said)
    assert not list(tmp_path.iterdir())


def layer_errors(exports, first, second, *options):
    files = [exports / f"{first}.pt2", exports / f"{second}.pt2", "--inputs", exports / first]
    result = run_etprof("layer-errors", *files, *ON_HOST, *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_layer_that_overflows_in_half_precision_is_ranked_first(pytorch, exports):
    found = json.loads(layer_errors(exports, "full", "half", "--format", "json"))
    assert found["layers"][0]["name"] == "3"
    assert found["layers"][0]["share"] > 0.99 and len(found["layers"]) == 5
    assert found["unquantised_sqnr_db"] > 50


def test_rounding_outside_the_delegate_is_lowered(pytorch, exports):
    found = json.loads(layer_errors(exports, "erf", "erf_int16", "--format", "json"))
    assert [layer["name"] for layer in found["layers"]] == [":add"]
    assert found["runtime_agrees"], found["runtime_failure"]


def test_layers_are_ranked_even_if_no_lowering_works(pytorch, exports, monkeypatch):
    def fail(*arguments):
        raise PyTorchError("RuntimeError: Missing out variants")

    monkeypatch.setattr(pytorch, "lower", fail)
    printed = unwrapped(layer_errors(exports, "erf", "erf_int16"))
    assert ":add adds the most error" in printed
    assert "could not be checked against the runtime: RuntimeError: Missing out" in printed
