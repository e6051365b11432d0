"""The tuner's decisions, against a PyTorch and a device that are scripted."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from etprof import EtprofError
from etprof._analysis.accuracy.agreement import Accuracy, Agreement
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.rules import Rules
from etprof._commands.tune.files import Products
from etprof._commands.tune.render import render
from etprof._commands.tune.tuner import Tuner
from etprof._measure.sample_runner import Diagnosis
from etprof._pytorch.link import PyTorchError
from support.formats import assert_contains, stored_json
from support.in_process import unwrapped


def key(call):
    return f"{call.name}{call.bits or ''}"


class World:
    """Both the PyTorch and the runner. A call multiplies the time by its entry in `times`."""

    def __init__(self, scratch, times, findings=(), samples=1, shares=None, glue=0.0):
        self.scratch, self.times, self.findings = scratch, times, findings
        self.shares, self.glue = shares or {"matmul": 0.9}, glue
        self.samples = [Path(f"{index}.npz") for index in range(samples)]
        self.device = SimpleNamespace(name="host")
        self.recipes, self.fits = {}, []
        self.noise_percent, self.broken, self.sizes = 1.0, (), {}

    def runtime_db(self, recipe, sample):
        return self.simulated_db(recipe, sample)

    def simulated_db(self, recipe, sample):
        """Each layer that is left out gives 5 dB."""
        lossy = [call for call in recipe if call.name.startswith("quantise")]
        return min((30 + 5 * len(call.skip) for call in lossy), default=120)

    def eager(self, export, samples, scratch):
        return None

    def changes(self, export, recipe, index):
        return key(recipe[index]) in self.times

    def lower(self, export, recipe, model):
        if any(call.name in self.broken for call in recipe):
            raise PyTorchError("RuntimeError: no kernel")
        self.recipes[model] = recipe
        model.write_bytes(b"x" * min([100, *(self.sizes.get(key(call), 100) for call in recipe)]))
        model.with_suffix(".etrecord").touch()

    def fit(self, export, recipe, index, kinds, samples, bound_db):
        self.fits.append([sample.name for sample in samples])
        call = recipe[index]
        for count in range(len(call.skip), 4):
            skip = tuple(f"layer{number}" for number in range(count))
            changed = [
                *recipe[:index],
                type(call)(call.name, call.bits, skip),
                *recipe[index + 1 :],
            ]
            if min(self.simulate(export, changed, samples)) >= bound_db:
                return skip
        return None

    def simulate(self, export, recipe, samples):
        return [self.simulated_db(recipe, sample.name) for sample in samples]

    def load(self, model):
        return SimpleNamespace(model=model, recipe=self.recipes[model])

    def outputs(self, workload):
        return workload.recipe

    def agreement(self, expected, recipe):
        names = map(str, self.samples)
        return Accuracy(tuple(Agreement(0, n, sqnr_db=self.runtime_db(recipe, n)) for n in names))

    def diagnose(self, workload):
        return Diagnosis(self.findings, self.shares, self.glue)

    def compare(self, *workloads):
        before, after = (SimpleNamespace(median_ns=1e6) for _ in workloads)
        for side, workload in zip((before, after), workloads, strict=True):
            for call in workload.recipe:
                side.median_ns *= self.times[key(call)]
        percent = 100 * (after.median_ns / before.median_ns - 1)
        change = Change(percent, percent - self.noise_percent, percent + self.noise_percent)
        verdict = Rules().verdict(change)
        return SimpleNamespace(before=before, after=after, change=change, verdict=verdict, notes=())

    def tune(self, min_sqnr_db=None):
        self.tuning, self.model = Tuner(self, self, Path("model.pt2"), min_sqnr_db).tune()
        assert self.recipes[self.model] == self.tuning.recipe
        assert self.model.is_file()
        products = Products(Path("fast.pte"))
        self.text = unwrapped(render(self.tuning, products, "table").decode())
        self.json = json.loads(render(self.tuning, products, "json"))
        return [(step["name"], step["outcome"]) for step in self.json["steps"]]


BOTH = ("decomposed-gelu", "float-arithmetic", "decomposed-attention")
EXACT = {"plain_attention": 0.5, "fused_gelu": 0.8}


def test_findings_pick_the_steps_and_nothing_is_quantised_unasked(tmp_path):
    world = World(tmp_path, {**EXACT, "drop_expands": 0.5, "quantise_linear": 0.1}, BOTH)
    assert world.tune() == [("fused GELU", "kept"), ("plain attention", "kept")]
    assert world.json["speedup"] == pytest.approx(2.5)
    assert [step["finding"] for step in world.json["steps"]] == [BOTH[0], BOTH[2]]
    assert len(list(tmp_path.glob("*.etrecord"))) == 2, "only the plain model and the best stay"


@pytest.mark.parametrize(
    ("time", "noise", "said"),
    [(1.2, 1, "slower"), (0.99, 1, "no faster"), (1.1, 12, "no faster"), (0.8, 30, "too noisy")],
)
def test_a_step_that_is_not_faster_beyond_noise_is_dropped(tmp_path, time, noise, said):
    world = World(tmp_path, {"fused_gelu": time}, BOTH, glue=0.5)
    world.noise_percent = noise
    assert world.tune() == [("fused GELU", "not faster")]
    assert said in world.text and "Nothing helped" in world.text
    assert (world.json["speedup"], world.tuning.recipe) == (1, ())


def test_small_gains_are_tried_together(tmp_path):
    world = World(tmp_path, {"fused_gelu": 0.98, "fold_constants": 0.98}, BOTH, glue=0.1)
    assert world.tune() == [("fused GELU", "not faster"), ("fused GELU, folded constants", "kept")]


def test_a_step_that_fails_to_lower_is_reported_and_skipped(tmp_path):
    world = World(tmp_path, EXACT, BOTH)
    world.broken = ("fused_gelu",)
    assert world.tune() == [("fused GELU", "failed"), ("plain attention", "kept")]
    assert "RuntimeError: no kernel" in world.text


@pytest.mark.parametrize("min_sqnr_db", [None, 25])
def test_an_exact_rewrite_must_be_exact_whatever_the_bound(tmp_path, min_sqnr_db):
    world = World(tmp_path, {"fused_gelu": 0.1}, BOTH)
    world.runtime_db = lambda recipe, sample: 60 if recipe else 120
    assert world.tune(min_sqnr_db) == [("fused GELU", "inaccurate")]


def test_a_model_that_is_wrong_as_it_is_cannot_be_tuned(tmp_path):
    world = World(tmp_path, EXACT, BOTH)
    world.runtime_db = lambda recipe, sample: 3
    with pytest.raises(EtprofError, match=r"already disagrees.*0\.npz is at 3\.0 dB.*eval"):
        world.tune()


def test_a_bound_above_the_plain_model_is_missed(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.1})
    assert world.tune(200) == []
    assert world.tuning.misses_bound and "below --min-sqnr 200" in world.text


def test_with_few_samples_it_says_that_none_was_held_out(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5, "linear_layers": 1}, samples=3)
    assert world.tune(33) == [("int8 linear layers", "kept")]
    assert [call.name for call in world.tuning.recipe] == ["linear_layers", "quantise_linear"]
    assert "left in float: layer0 " in world.text and "none could be held out" in world.text


def test_ranges_come_only_from_samples_that_are_not_held_out(tmp_path):
    world = World(tmp_path, {"quantise_convolutions": 0.5}, samples=5, shares={"convolution": 1})
    world.tune(25)
    assert world.tuning.recipe[0].samples == ("0.npz", "2.npz", "4.npz")
    assert world.json["held_out"] == {"samples": ["1.npz", "3.npz"], "sqnr_db": 30}
    assert world.json["notes"] == []


def test_a_held_out_sample_that_misses_is_fitted_and_no_longer_called_held_out(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5}, samples=4)
    usual = world.simulated_db
    world.simulated_db = lambda recipe, sample: usual(recipe, sample) - 8 * (sample == "3.npz")
    world.tune(25)
    assert world.fits == [["0.npz", "2.npz"], ["0.npz", "2.npz", "3.npz"]]
    assert (world.json["sqnr_db"], world.json["held_out"]["samples"]) == (27, ["1.npz"])
    assert "1 held-out sample missed the bound at first" in world.text


def test_the_runtime_has_the_last_word_on_accuracy(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5})
    world.runtime_db = lambda recipe, sample: world.simulated_db(recipe, sample) - 7
    assert world.tune(25) == [("int8 linear layers", "kept")]
    assert (world.json["sqnr_db"], world.json["steps"][0]["left_out"]) == (28, ["layer0"])
    world.runtime_db = lambda recipe, sample: 24 if recipe else 120
    assert world.tune(25) == [("int8 linear layers", "inaccurate")]


def test_a_bound_that_leaves_no_layer_costs_no_lowering(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5})
    assert world.tune(70) == [("int8 linear layers", "inaccurate")]
    assert len(world.recipes) == 1


@pytest.mark.parametrize(
    ("time", "size", "outcome"), [(1, 50, "kept"), (1, 90, "not faster"), (1.1, 50, "not faster")]
)
def test_low_bits_and_embeddings_pay_by_size_if_they_cost_no_time(tmp_path, time, size, outcome):
    times = {"quantise_linear": 0.5, "quantise_linear4": time, "quantise_embeddings": time}
    world = World(tmp_path, times, shares={"matmul": 0.9, "embedding": 0.0})
    world.sizes = {"quantise_linear4": size, "quantise_embeddings": size * size // 100}
    assert world.tune(25)[1:] == [("4-bit linear layers", outcome), ("int8 embeddings", outcome)]
    if outcome == "kept":
        assert list(map(key, world.tuning.recipe))[:2] == ["quantise_linear4", "quantise_linear"]


def test_the_json_holds_all_that_version_1_did(tmp_path):
    world = World(tmp_path, {**EXACT, "quantise_linear": 0.5}, BOTH, samples=4)
    world.broken = ("fused_gelu",)
    world.tune(33)
    stored = stored_json("tune/v1.json")
    assert stored.pop("seconds").keys() <= world.json["seconds"].keys()
    assert_contains(world.json, stored)
