"""Weights that a quantiser of `linear` would not see: recurrent layers, einsum and branches."""

import pytest
import torch
from torch import nn, randn
from torch.export import Dim

from etprof import rewrites
from etprof._pytorch.rewriting.graphs import functional
from etprof._pytorch.simulation.quantised import QuantisedSimulation
from etprof._pytorch.survey import count_weights, weighted_layers
from pytorch.checks import (
    Model,
    OnRuntime,
    assert_left_alone,
    assert_same,
    decibels,
    export,
    operators,
    rewritten,
)
from pytorch.tiny_exports import plant_outliers


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (lambda: nn.LSTM(6, 8, 2, bidirectional=True, batch_first=True), (2, 3, 6)),
        (lambda: nn.LSTM(6, 8, proj_size=4, bias=False), (3, 2, 6)),
        (lambda: nn.GRU(6, 8, bidirectional=True), (3, 6)),
        (lambda: nn.RNN(6, 8, nonlinearity="relu"), (1, 2, 6)),
        (lambda: nn.LSTMCell(6, 8), (2, 6)),
        (lambda: nn.GRUCell(6, 8, bias=False), (2, 6)),
        (lambda: nn.RNNCell(6, 8), (2, 6)),
    ],
    ids=["LSTM", "projected", "GRU", "RNN", "LSTMCell", "GRUCell", "RNNCell"],
)
def test_recurrent_layers_become_linear_ones(layer, shape):
    model = Model(lambda self, x: self.cell(x, self.cell(x)[1] if is_layer else None), cell=layer())
    is_layer = isinstance(model.cell, nn.RNNBase)
    program = rewritten(rewrites.linear_layers, model, randn(shape))
    weights = count_weights(rewrites.quantise_linear(program))
    assert weights.in_float == 0
    assert weights.total == sum(p.numel() for p in model.parameters() if p.dim() == 2)


def test_the_steps_of_an_lstm_are_one_layer_in_one_partition(tmp_path):
    model, x = Model(lambda self, x: self.cell(x)[0], cell=nn.LSTM(32, 32)), randn(3, 1, 32)
    program = rewrites.linear_layers(export(model, x))
    assert [layer.name for layer in weighted_layers(program, [[(x,)]])] == ["cell", "cell#2"]
    assert count_weights(rewrites.quantise_linear(program, skip=["cell#2"])).float_share == 0.5
    lowered = OnRuntime(rewrites.quantise_linear(rewrites.fold_constants(program)), tmp_path)
    assert 30 < decibels(model(x), *lowered(x)) < 70
    assert not lowered.outside_delegate() - {"full"}


@pytest.mark.parametrize(
    ("equation", "x", "weight"),
    [
        ("btd,dhk->bhtk", (2, 3, 4), (4, 5, 6)),
        ("bhtk, hkd -> btd", (2, 5, 3, 6), (5, 6, 4)),
        ("...d,ed", (2, 3, 4), (5, 4)),
        ("d,de->e", (4,), (4, 5)),
    ],
)
def test_einsum_with_a_stored_weight_becomes_linear(equation, x, weight):
    model = Model(lambda self, x: torch.einsum(equation, x, self.w), w=randn(weight))
    dynamic = [{0: Dim("batch", max=4)}] if len(x) > 1 else None
    found = operators(rewritten(rewrites.linear_layers, model, randn(x), dynamic=dynamic))
    assert (found["linear"], found["einsum"]) == (1, 0)


def test_einsum_takes_the_weight_on_either_side():
    model = Model(lambda self, x: torch.einsum("oi,bit->bot", self.w, x), w=randn(5, 4))
    assert operators(rewritten(rewrites.linear_layers, model, randn(2, 4, 3)))["linear"] == 1


@pytest.mark.parametrize("equation", ["hd,hde->he", "ad,dde->ae"])
def test_other_einsums_are_left_alone(equation):
    model = Model(lambda self, x: torch.einsum(equation, x, self.w), w=randn(4, 4, 4))
    assert_left_alone(rewrites.linear_layers, model, randn(4, 4))


def branches(self, x):
    def rare(t):
        return torch.cond(
            t.sum() < -1000, lambda u: self.never(u), lambda u: self.other(u).erf(), (t,)
        )

    return self.last(torch.cond(x.sum() > 0, lambda t: self.usual(t).relu(), rare, (x,)))


@pytest.fixture(scope="module")
def branching():
    torch.manual_seed(0)
    model = Model(branches, **{n: nn.Linear(64, 64) for n in ("usual", "other", "never", "last")})
    x = torch.rand(4, 64)
    return model, functional(export(model, x, dynamic=[{0: Dim("batch", max=8)}])), x


def test_layers_in_branches_are_quantised_and_delegated(branching, tmp_path):
    model, program, x = branching
    quantised = rewrites.quantise_linear(program, skip=["never"])
    assert count_weights(quantised).largest_in_float == "never"
    assert count_weights(quantised).float_share == 0.25
    lowered = OnRuntime(quantised, tmp_path)
    for given in x, -x[:3]:
        assert 30 < decibels(model(given), *lowered(given)) < 70
    assert_same(quantised.module()(x), lowered(x))
    assert not lowered.outside_delegate() & {"addmm", "linear", "dequantize_per_channel"}
    assert lowered.path.stat().st_size < 64 * 64 * (3 + 4) + 16_000


def test_a_branch_that_no_sample_takes_is_known(branching):
    _, program, x = branching
    layers = weighted_layers(program, [[(x,)], [(-x,)]])
    assert {layer.name: layer.has_run for layer in layers} == {
        "usual": True,
        "never": False,
        "other": True,
        "last": True,
    }


def test_layers_in_branches_are_ranked_and_calibrated():
    def choose(self, x):
        return torch.cond(x.sum() > 0, lambda t: self.spiky(self.first(t)), self.never, (x,))

    layers = {name: nn.Conv1d(8, 8, 1) for name in ("first", "spiky", "never")}
    model, x = Model(choose, **layers), torch.rand(1, 8, 16)
    with torch.no_grad():
        model.first.weight[0] = model.first.bias[0] = 0
    plant_outliers(model.spiky.weight)
    program = functional(export(model, x))
    quantised = rewrites.quantise_convolutions(program, [(x,)])
    assert count_weights(quantised).largest_in_float == "never"
    ranked = QuantisedSimulation(program, quantised).errors([[(x,)]])
    assert [layer.name for layer in ranked] == ["spiky", "first"]


def test_a_folded_constant_is_named_by_the_layer_that_reads_it():
    inner = Model(lambda self, x: x + self.places(torch.arange(4)), places=nn.Embedding(9, 8))
    model = Model(lambda self, x: self.embed(x), embed=inner)
    folded = rewrites.fold_constants(export(model, randn(4, 8)))
    assert count_weights(folded).largest_in_float == "embed"
