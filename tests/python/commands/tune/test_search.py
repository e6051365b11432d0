"""The tuner's decisions, against a PyTorch and a device that are scripted."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from etprof import EtprofError
from etprof._analysis.accuracy.metric import read_metric
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.significance import Rules
from etprof._commands.tune.files import Products
from etprof._commands.tune.render import render
from etprof._commands.tune.results import Goal
from etprof._commands.tune.tuner import Tuner
from etprof._measure.sample_runner import Diagnosis
from etprof._pytorch.facts import Export, Filling, Layer, LayerError, Weights
from etprof._pytorch.link import PyTorchError
from support.formats import keys_in, stored_json
from support.in_process import unwrapped

KINDS = {
    "quantise_linear": "linear",
    "quantise_convolutions": "convolution",
    "quantise_embeddings": "embedding",
}
PICTURE = np.sin(np.arange(512) / 9).reshape(1, 1, 16, 32)
SIGNAL, ERROR = np.random.default_rng(0).choice([-1.0, 1.0], (2, 1, 1, 16, 32))


def key(call):
    return f"{call.name}{call.bits or ''}"


class World:
    """Both the PyTorch and the runner. A call multiplies the time by its entry in `times`, and the
    size by that in `sizes`. Each quantised layer adds its noise, and at 4 bits 20 dB more."""

    def __init__(self, scratch, times, samples=1, kind="linear", rows=128):
        self.scratch, self.times = scratch, times
        self.sizes = dict.fromkeys([*KINDS, "quantise_linear4"], 0.5)
        self.samples = [scratch / f"{index}.npz" for index in range(samples)]
        for sample in self.samples:
            np.savez(sample, PICTURE)
        self.all_layers = [Layer(f"layer{n}", kind, 1000, 1000 * rows, True) for n in range(4)]
        self.layer_db = {"layer0": 30, "layer1": 45, "layer2": 45, "layer3": 45, "table": 50}
        self.on_device = set()
        self.device = SimpleNamespace(name="phone", unstage=self.on_device.discard)
        self.export, self.fillings = Export(False, (), None), []
        self.lowered, self.recipes, self.ranked_on, self.most_on_device = [], {}, [], 0
        self.noise_percent, self.broken = 1.0, ()

    def add_table(self):
        self.all_layers.append(Layer("table", "embedding", 4000, 0, True))

    def noises(self, recipe):
        found = {}
        for call in reversed(recipe):
            for layer in self.all_layers:
                if KINDS.get(call.name) == layer.kind and layer.name not in call.skip:
                    found[layer] = 10 ** ((20 * bool(call.bits) - self.layer_db[layer.name]) / 10)
        return found

    def simulated_db(self, recipe, sample, run):
        return -10 * np.log10(1e-12 + sum(self.noises(recipe).values()))

    def runtime_db(self, recipe, sample, run):
        return self.simulated_db(recipe, sample, run)

    def run(self, decibels, recipe, sequences):
        return [
            [SIGNAL + ERROR * 10 ** (-decibels(recipe, file.name, run) / 20)]
            for files in sequences
            for run, file in enumerate(files)
        ]

    def describe(self, export):
        return self.export

    def eager(self, export, runs, may_end_early):
        return [[SIGNAL]] * len(runs), self.fillings

    def changes(self, export, recipe, index):
        return key(recipe[index]) in self.times

    def simulate(self, export, recipe, sequences):
        return self.run(self.simulated_db, recipe, sequences)

    def layers(self, export, recipe, sequences):
        return self.all_layers

    def weights(self, export, recipe):
        left = [layer for layer in self.all_layers if layer not in self.noises(recipe)]
        total, in_float = (sum(e.weights for e in each) for each in (self.all_layers, left))
        return Weights(total, in_float, left[0].name if left else None)

    def rank(self, export, recipe, sequences, kinds):
        self.ranked_on.append([files[0].name for files in sequences])
        noises = self.noises(recipe).items()
        return [
            LayerError(e.name, e.kind, "", noise, noise) for e, noise in noises if e.kind in kinds
        ]

    def lower(self, export, recipe, model):
        if any(call.name in self.broken for call in recipe):
            raise PyTorchError("RuntimeError: no kernel")
        self.recipes[model] = recipe
        self.lowered.append(recipe)
        model.write_bytes(b"x" * int(1000 * np.prod([self.sizes.get(key(c), 1) for c in recipe])))
        model.with_suffix(".etrecord").touch()

    def load(self, model):
        self.on_device.add(model)
        self.most_on_device = max(self.most_on_device, len(self.on_device))
        return SimpleNamespace(model=model, recipe=self.recipes[model])

    def discard(self, model):
        self.on_device.discard(model)
        model.unlink()
        model.with_suffix(".etrecord").unlink()

    def outputs(self, workload, sequences):
        return self.run(self.runtime_db, workload.recipe, [each.files for each in sequences])

    def time_of(self, calls):
        return float(np.prod([self.times.get(key(call), 1) for call in calls]))

    def diagnose(self, workload):
        arithmetic = 0.1 * self.time_of(call for call in workload.recipe if call.name in KINDS)
        share = arithmetic / self.time_of(workload.recipe)
        findings = ("decomposed-gelu", "float-arithmetic", "decomposed-attention")
        return Diagnosis(findings, {"matmul": share, "convolution": share})

    def compare(self, *workloads):
        before, after = (SimpleNamespace(median_ns=1e6 * self.time_of(w.recipe)) for w in workloads)
        percent = 100 * (after.median_ns / before.median_ns - 1)
        before.median_ns *= 1 + self.noise_percent / 100
        spread = (100 + percent) * self.noise_percent / 100
        change = Change(percent, percent - spread, percent + spread)
        verdict = Rules().verdict(change)
        return SimpleNamespace(before=before, after=after, change=change, verdict=verdict, notes=())

    def tune(self, min_sqnr=None, max_size=None, random_inputs=False, **bounds):
        goal = Goal(Thresholds(min_sqnr=min_sqnr, **bounds), max_size, random_inputs)
        self.tuning, self.model = Tuner(self, self, Path("model.pt2"), goal).tune()
        assert self.recipes[self.model] == self.tuning.recipe
        assert self.model.is_file()
        products = Products(Path("fast.pte"))
        self.text = unwrapped(render(self.tuning, products, "table").decode())
        self.json = json.loads(render(self.tuning, products, "json"))
        return [(step["name"], step["outcome"]) for step in self.json["steps"]]


EXACT = {"plain_attention": 0.5, "fused_gelu": 0.8}
BOTH, INT8 = "plain attention, fused GELU", "int8 linear layers"


def test_exact_rewrites_share_a_lowering_and_nothing_is_quantised_unasked(tmp_path):
    world = World(tmp_path, {**EXACT, "quantise_linear": 0.1})
    assert world.tune() == [(BOTH, "kept")]
    assert (world.json["speedup"], len(world.lowered)) == (pytest.approx(2.5), 2)
    assert world.json["steps"][0]["finding"] == "decomposed-gelu"
    assert "All of the weights are in float" in world.text


@pytest.mark.parametrize("noise", [1, 40])
def test_one_lowering_takes_every_step_on_a_quiet_machine_and_a_busy_one(tmp_path, noise):
    world = World(tmp_path, {**EXACT, "quantise_linear": 0.5, "quantise_embeddings": 1.02})
    world.add_table()
    world.noise_percent = noise
    assert world.tune(25) == [(f"{BOTH}, {INT8}, int8 embeddings", "kept")]
    assert len(world.lowered) == 2
    assert "None of the weights are in float" in world.text
    assert f"kept with int8 embeddings, {BOTH}" in world.text, "a quantisation names the row"


@pytest.mark.parametrize("noise", [1, 10, 40])
@pytest.mark.parametrize("time", [0.98, 1, 1.02])
def test_noise_does_not_decide_between_equal_times(tmp_path, time, noise):
    def outcomes(times, size, bound):
        world = World(tmp_path, times)
        world.add_table()
        world.noise_percent, world.sizes = noise, {"quantise_embeddings": size}
        return [outcome for _, outcome in world.tune(bound)]

    assert outcomes({"quantise_embeddings": time}, 0.5, 25) == ["kept"]
    assert outcomes({"quantise_embeddings": time}, 0.99, 25) == ["not faster"]
    assert outcomes({"fused_gelu": time}, 1, None) == ["kept"]


def test_the_times_and_the_gain_are_one_figure(tmp_path):
    world = World(tmp_path, {"fused_gelu": 0.25})
    world.noise_percent = 40
    world.tune()
    assert "4.00 times faster" in world.text and "From 1.00 ms to 250 µs" in world.text


def test_a_step_that_is_clearly_slower_is_dropped(tmp_path):
    world = World(tmp_path, {"fused_gelu": 1.2})
    assert world.tune() == [("fused GELU", "not faster")]
    assert "Nothing helped" in world.text
    assert (world.json["speedup"], world.tuning.recipe) == (1, ())


def test_exact_gains_do_not_hide_that_int8_is_slower(tmp_path):
    world = World(tmp_path, {**EXACT, "quantise_linear": 1.3})
    assert world.tune(25) == [(BOTH, "kept"), (INT8, "not faster")]
    assert len(world.lowered) == 3, "the quantised model is not lowered again"
    assert "slower on phone" in world.text


def test_a_step_that_fails_to_lower_is_reported_and_the_others_are_kept(tmp_path):
    world = World(tmp_path, {**EXACT, "quantise_linear": 0.5})
    world.broken = ("fused_gelu",)
    assert world.tune(25)[2:] == [
        ("plain attention", "kept"),
        ("fused GELU", "failed"),
        (INT8, "kept"),
    ]
    assert "RuntimeError: no kernel" in world.text
    assert world.json["speedup"] == pytest.approx(4)


@pytest.mark.parametrize("min_sqnr", [None, 25])
def test_an_exact_rewrite_must_be_exact_whatever_the_bound(tmp_path, min_sqnr):
    world = World(tmp_path, {"fused_gelu": 0.1, "quantise_linear": 0.5})
    usual = world.simulated_db
    world.simulated_db = lambda recipe, *place: min(
        usual(recipe, *place), 60 if "fused_gelu" in map(key, recipe) else 120
    )
    assert world.tune(min_sqnr)[0] == ("fused GELU", "inaccurate")
    assert "fused_gelu" not in map(key, world.tuning.recipe)


@pytest.mark.parametrize("random_operator", [None, "dropout"])
def test_a_model_that_is_wrong_as_it_is_cannot_be_tuned(tmp_path, random_operator):
    world = World(tmp_path, EXACT)
    world.runtime_db = lambda *_: 3
    world.export = Export(False, (), random_operator)
    with pytest.raises(EtprofError, match=r"already disagrees.*3\.0 dB") as refusal:
        world.tune()
    assert ("eval()" in str(refusal.value)) == bool(random_operator)
    assert not world.on_device


def test_a_plain_lowering_that_is_only_close_is_pointed_out(tmp_path):
    world = World(tmp_path, {})
    world.runtime_db = lambda *_: 27
    world.tune()
    assert "differs from eager PyTorch (27.0 dB)" in world.text


def test_a_bound_above_the_plain_model_is_missed(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.1})
    assert world.tune(200) == []
    assert world.tuning.fails and "Even as it is, the model misses a bound" in world.text


@pytest.mark.parametrize("bound", [{"max_kl": 0.05}, {"min_top1": 99}])
def test_a_bound_on_answers_is_refused_at_once_where_there_are_none(tmp_path, bound):
    world = World(tmp_path, {"quantise_linear": 0.5})
    world.eager = lambda export, runs, may_end_early: ([[np.ones((1, 1))]] * len(runs), [])
    with pytest.raises(EtprofError, match=r"no output holds scores.*--min-sqnr"):
        world.tune(**bound)
    assert not world.lowered


def test_the_harmful_layer_stays_in_float_and_its_share_is_told(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5}, samples=3)
    assert world.tune(33) == [(INT8, "kept")]
    assert [call.name for call in world.tuning.recipe] == ["linear_layers", "quantise_linear"]
    assert "left in float: layer0 " in world.text and "none could be held out" in world.text
    assert "25.0% of the weights are in float, with the most in layer0" in world.text


def test_of_equally_harmful_layers_the_cheap_one_stays_in_float(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5, "quantise_embeddings": 1})
    world.add_table()
    world.layer_db["table"] = 30
    assert world.tune(28) == [(INT8, "kept")]
    assert world.json["steps"][0]["left_out"] == []


def test_the_users_metric_is_a_bound(tmp_path):
    (tmp_path / "score.py").write_text(
        "def likeness(outputs, references, names):\n"
        "    return 1 - abs(outputs[0][0] - references[0][0]).mean()\n"
    )
    world = World(tmp_path, {"quantise_linear": 0.5})
    metric = read_metric(f"{tmp_path / 'score.py'}:likeness")
    assert world.tune(metric=metric, min_metric=0.98) == [(INT8, "kept")]
    assert world.json["steps"][0]["left_out"] == ["layer0"]
    assert "Your metric likeness is 0.99" in world.text


def test_ranges_come_only_from_samples_that_are_not_held_out(tmp_path):
    world = World(tmp_path, {"quantise_convolutions": 0.5}, samples=5, kind="convolution")
    world.tune(33)
    assert world.tuning.recipe[0].samples == tuple(map(str, world.samples[::2]))
    assert world.json["held_out"]["samples"] == [*map(str, world.samples[1::2])]
    assert {*world.ranked_on[0]} <= {"0.npz", "2.npz", "4.npz"}
    assert world.json["notes"] == []


def test_linear_layers_are_balanced_only_on_samples_that_are_not_held_out(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5}, samples=5)
    world.tune(25)
    assert world.tuning.recipe[-1].samples == tuple(map(str, world.samples[::2]))


def test_a_held_out_sample_that_is_clipped_is_no_longer_called_held_out(tmp_path):
    world = World(tmp_path, {"quantise_convolutions": 0.5}, samples=4, kind="convolution")
    usual = world.simulated_db

    def clipped(recipe, sample, run):
        is_unseen = any(c.samples and str(world.samples[3]) not in c.samples for c in recipe)
        return usual(recipe, sample, run) - 8 * (sample == "3.npz" and is_unseen)

    world.simulated_db = clipped
    world.tune(25)
    assert world.json["held_out"]["samples"] == [str(world.samples[1])]
    assert world.json["steps"][0]["left_out"] == []
    assert "1 held-out sample missed the bounds at first" in world.text


def test_ranges_are_not_taken_from_noise(tmp_path):
    def on_noise(call, kind):
        world = World(tmp_path, {call: 0.5}, samples=4, kind=kind)
        for seed, sample in enumerate(world.samples):
            np.savez(sample, np.random.default_rng(seed).random((1, 3, 32, 32)))
        return world

    world = on_noise("quantise_convolutions", "convolution")
    with pytest.raises(EtprofError, match=r"uniform noise in 4 of 4 samples.*--random-inputs"):
        world.tune(25)
    assert not world.lowered
    assert world.tune() == []
    assert world.tune(25, random_inputs=True) == [("int8 convolutions", "kept")]
    world = on_noise("quantise_linear", "linear")
    assert world.tune(25) == [(INT8, "kept")]
    assert "The samples look made up" in world.text
    assert world.tuning.recipe[-1].samples == (), "noise balances no layer"


def test_the_runtime_has_the_last_word_on_accuracy(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5})
    world.runtime_db = lambda *arguments: world.simulated_db(*arguments) - 7
    assert world.tune(25) == [(INT8, "kept")]
    assert world.json["steps"][0]["left_out"] == ["layer0"]
    world.runtime_db = lambda recipe, *_: 24 if recipe else 120
    assert world.tune(25) == [(INT8, "inaccurate")]


def test_only_models_that_are_still_needed_stay_on_the_device(tmp_path):
    world = World(tmp_path, {**EXACT, "quantise_linear": 0.5, "quantise_linear4": 0.5}, rows=1)
    world.layer_db["layer3"] = 70
    world.runtime_db = lambda *arguments: world.simulated_db(*arguments) - 7
    world.tune(26)
    assert len(world.lowered) > 3 >= world.most_on_device
    assert not world.on_device
    assert len(list(tmp_path.glob("*.etrecord"))) == 2, "the plain model and the best"


def test_a_bound_that_leaves_no_layer_costs_no_lowering(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5})
    assert world.tune(70) == [(INT8, "inaccurate")]
    assert len(world.lowered) == 1


def test_a_layer_that_no_sample_runs_stays_in_float(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5})
    world.all_layers[2] = Layer("layer2", "linear", 1000, 0, has_run=False)
    world.tune(25)
    assert world.json["steps"][0]["left_out"] == ["layer2"]
    assert "No sample takes the branch with layer2" in world.text


@pytest.mark.parametrize(
    ("rows", "time", "budget", "outcomes", "fails"),
    [
        (1, 1, None, ["kept"], False),
        (1, 1.3, None, ["not faster"], False),
        (128, 1, None, [], False),
        (128, 1, 600, [], False),
        (128, 1.3, 300, ["kept"], False),
        (128, 1.3, 100, ["kept"], True),
    ],
)
def test_four_bits_are_for_a_budget_or_for_time_spent_reading_weights(
    tmp_path, rows, time, budget, outcomes, fails
):
    world = World(tmp_path, {"quantise_linear": 0.5, "quantise_linear4": time}, rows=rows)
    assert world.tune(19, budget)[1:] == [("4-bit linear layers", each) for each in outcomes]
    assert world.tuning.fails == fails == ("over --max-size" in world.text)
    if outcomes == ["kept"]:
        assert world.json["steps"][1]["left_out"] == ["layer0"]
        assert list(map(key, world.tuning.recipe))[1:] == ["quantise_linear4", "quantise_linear"]


def test_a_classifiers_head_does_not_get_four_bits_unasked(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5, "quantise_linear4": 1}, rows=1)
    world.all_layers.append(Layer("trunk", "convolution", 1000, 10**6, True))
    assert world.tune(19) == [(INT8, "kept")]


@pytest.mark.parametrize("layer_db", [15, 30])
def test_the_users_bound_leads_and_a_loose_one_is_pointed_out(tmp_path, layer_db):
    world = World(tmp_path, {"quantise_linear": 0.5})
    world.layer_db["layer0"] = layer_db
    world.tune(10)
    assert "The outputs keep an SQNR of at least 10 dB: output 0" in world.text
    assert ("would say that they disagree" in world.text) == (layer_db == 15)


def test_a_budget_alone_allows_no_quantisation(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5})
    assert world.tune(max_size=600) == []
    assert world.tuning.fails and "A bound on accuracy would let more" in world.text


@pytest.mark.parametrize(("filled", "steps"), [(1, []), (25, [(INT8, "kept")])])
def test_a_cache_that_the_samples_do_not_fill_is_not_quantised(tmp_path, filled, steps):
    world = World(tmp_path, {"quantise_linear": 0.5}, samples=4)
    world.export, world.fillings = Export(True, (), None), [Filling("keys", filled, 128)]
    assert world.tune(25) == steps
    assert f"fill {filled} of the 128 places of keys" in world.text


def test_an_error_that_still_grows_at_the_end_needs_room(tmp_path):
    world = World(tmp_path, {"quantise_linear": 0.5}, samples=4)
    world.export = Export(True, (), None)
    usual = world.simulated_db
    world.tune(26)
    assert world.json["steps"][0]["left_out"] == []
    world.simulated_db = lambda recipe, sample, run: (
        usual(recipe, sample, run) + 10 * np.log10(64 / (run + 1))
    )
    world.tune(26)
    assert world.json["steps"][0]["left_out"] == ["layer0"]


def test_the_json_holds_all_that_version_1_did(tmp_path):
    world = World(tmp_path, {**EXACT, "quantise_linear": 0.5}, samples=4)
    world.tune(33)
    assert keys_in(world.json) >= keys_in(stored_json("tune/v1.json"))
