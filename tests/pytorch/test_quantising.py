import numpy as np
import pytest
import torch
from torch import nn, randn
from torch.export import Dim

from etprof import rewrites
from etprof._pytorch.rewriting.graphs import functional
from etprof._pytorch.simulation.quantised import QuantisedSimulation, as_xnnpack_runs_it
from etprof._pytorch.simulation.ranking import outputs
from pytorch.checks import Model, OnRuntime, assert_left_alone, decibels, export, operators
from pytorch.tiny_exports import Planted, plant_outliers, quantised_by_executorch


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
        self.depthwise = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.ReLU6())
        self.point = nn.Conv2d(8, 8, 1, bias=False)
        self.last = nn.Conv2d(8, 4, 3)
        with torch.no_grad():
            self.stem[1].running_mean.normal_(0, 0.2)
            self.stem[1].running_var.uniform_(0.3, 2)
        self.eval()

    def forward(self, x):
        x = self.stem(x)
        y = self.point(self.depthwise(x))
        y += x
        return self.last(y.relu_())


def images(count=3):
    return [(randn(2, 3, 16, 16),) for _ in range(count)]


def simulated(program, *inputs):
    [[output]] = outputs(program, [[inputs]])
    return torch.tensor(output)


def test_convolutions_run_in_int8_as_simulated(tmp_path):
    model, samples = Residual(), images()
    program = export(
        Model(lambda self, x: self.net(x), net=model),
        *samples[0],
        dynamic=[{0: Dim("batch", max=4)}],
    )
    quantised = rewrites.quantise_convolutions(program, samples)
    assert operators(quantised)["dequantize_per_channel"] == 4
    lowered, x = OnRuntime(quantised, tmp_path), randn(3, 3, 16, 16)
    assert lowered.outside_delegate() == set()
    [actual] = lowered(x)
    assert 25 < decibels(model(x), actual) < 60
    assert decibels(simulated(quantised, x), actual) > 40


def test_linear_layers_and_embeddings_run_as_simulated(tmp_path):
    layers = {"table": nn.Embedding(50, 64), "wide": nn.Linear(64, 40), "odd": nn.Linear(40, 8)}
    model = Model(lambda self, ids: self.odd(self.wide(self.table(ids))), **layers)
    with torch.no_grad():
        model.wide.weight[3] = 0
    program = export(model, torch.tensor([[1, 2, 3]]), dynamic=[{1: Dim("tokens", max=9)}])
    program = rewrites.quantise_linear(program, bits=4)  # a width of 40 has no whole groups
    program = rewrites.quantise_embeddings(rewrites.quantise_linear(program))
    found = operators(program)
    assert found["dequantize_per_channel_group"] == found["dequantize_per_channel"] == 1
    lowered, ids = OnRuntime(program, tmp_path), torch.tensor([[7, 49, 0, 5, 5]])
    assert lowered.outside_delegate() == {"embedding_byte"}
    [actual] = lowered(ids)
    assert 18 < decibels(model(ids), actual) < 35
    assert decibels(simulated(program, ids), actual) > 35
    ranked = QuantisedSimulation(functional(export(model, ids)), program).errors([[(ids,)]])
    assert ranked[0].name == "wide"
    assert {layer.name for layer in ranked} == set(layers)


def outlier_rows(count=16):
    return (randn(count, 64) * torch.tensor([200.0, 100.0] + [1.0] * 62),)


@pytest.fixture
def with_outliers():
    """The first layer's two huge inputs meet tiny weights, as after a transformer's LayerNorm."""
    layers = {"first": nn.Linear(64, 64), "second": nn.Linear(64, 32)}
    with torch.no_grad():
        layers["first"].weight[:, :2] /= 200
    model = Model(lambda self, x: self.second(self.first(x)), **layers)
    return model, functional(export(model, *outlier_rows()))


def test_samples_balance_only_the_layer_whose_inputs_have_outliers(with_outliers, tmp_path):
    (model, program), [x] = with_outliers, outlier_rows()
    balanced = rewrites.quantise_linear(program, [outlier_rows() for _ in range(4)])
    assert operators(balanced)["mul"] == 1
    lowered = OnRuntime(balanced, tmp_path)
    assert lowered.outside_delegate() == set()
    [actual] = lowered(x)
    plain_db = decibels(model(x), simulated(rewrites.quantise_linear(program), x))
    assert decibels(model(x), actual) > plain_db + 15
    assert decibels(simulated(balanced, x), actual) > 40


def test_a_balanced_layer_is_ranked_against_its_own_float_weights(with_outliers):
    (model, program), sample = with_outliers, outlier_rows()
    simulation = QuantisedSimulation(program, rewrites.quantise_linear(program, [sample]))
    [unquantised] = simulation.exact_outputs(sample)
    assert decibels(model(*sample), torch.tensor(unquantised)) > 100


def test_a_models_own_factors_are_not_taken_for_a_balance():
    model = Model(
        lambda self, x: self.fc(x * self.gain), fc=nn.Linear(8, 8), gain=1 + randn(8) ** 2
    )
    sample = (randn(4, 8),)
    program = functional(export(model, *sample))
    simulation = QuantisedSimulation(program, rewrites.quantise_linear(program))
    [unquantised] = simulation.exact_outputs(sample)
    assert decibels(model(*sample), torch.tensor(unquantised)) > 100


@pytest.mark.parametrize("value", [0.0, torch.nan, torch.inf])
def test_samples_that_tell_nothing_give_finite_weights(with_outliers, value):
    (model, program), [x] = with_outliers, outlier_rows()
    quantised = rewrites.quantise_linear(program, [(torch.full((16, 64), value),)])
    plain_db = decibels(model(x), simulated(rewrites.quantise_linear(program), x))
    assert decibels(model(x), simulated(quantised, x)) > plain_db - 1


def test_a_table_that_is_read_at_fixed_positions_is_ranked_as_a_layer():
    layers = {"words": nn.Embedding(50, 64), "places": nn.Embedding(9, 64)}
    model = Model(lambda self, ids: self.words(ids) + self.places(torch.arange(3)[None]), **layers)
    with torch.no_grad():
        model.places.weight[:, 0] = 100
    ids = torch.tensor([[1, 2, 3]])
    original = functional(export(model, ids))
    ranked = QuantisedSimulation(original, rewrites.quantise_embeddings(original)).errors(
        [[(ids,)]]
    )
    assert [layer.name for layer in ranked] == ["places", "words"]
    assert ranked[0].noise > 100 * ranked[1].noise > 0


@pytest.mark.parametrize(
    "model",
    [
        Model(lambda self, x: nn.functional.linear(x, x)),
        Model(lambda self, x: self.fc(x.half()), fc=nn.Linear(8, 8).half()),
        Model(lambda self, x: nn.functional.linear(x, self.w), w=torch.full((8, 8), torch.inf)),
    ],
    ids=["a computed weight", "half", "an infinite weight"],
)
def test_layers_that_int8_cannot_hold_are_left_alone(model):
    assert_left_alone(rewrites.quantise_linear, model, randn(4, 8))


def test_a_batch_norm_whose_input_is_used_elsewhere_is_not_merged():
    def both(self, x):
        return self.norm(y := self.conv(x)) + y

    norm = nn.BatchNorm2d(4)
    norm.running_mean += 2
    model, samples = Model(both, conv=nn.Conv2d(3, 4, 1), norm=norm), images(1)
    quantised = rewrites.quantise_convolutions(export(model, *samples[0]), samples)
    assert decibels(model(*samples[0]), quantised.module()(*samples[0])) > 30


def test_bad_arguments_are_refused():
    program = functional(torch.export.export(Planted(32), (randn(2, 32),)))
    with pytest.raises(ValueError, match="'spikey', which is not a layer"):
        rewrites.quantise_linear(program, skip=["spikey"])
    with pytest.raises(TypeError, match="list of names"):
        rewrites.quantise_linear(program, skip="spiky")
    with pytest.raises(ValueError, match="8 or 4"):
        rewrites.quantise_linear(program, bits=2)
    with pytest.raises(ValueError, match="samples is empty"):
        rewrites.quantise_convolutions(program, [])


def test_the_simulation_has_a_scale_for_each_row_as_xnnpack_has(tmp_path):
    model, x = nn.Sequential(nn.Linear(32, 32)).eval(), randn(8, 32)
    x[0] *= 1000
    quantised = quantised_by_executorch(torch.export.export(model, (x,)), [(x,)], is_dynamic=True)
    [actual] = OnRuntime(quantised, tmp_path)(x)
    assert decibels(actual[1:], quantised.module()(x)[1:]) < 10
    assert decibels(actual[1:], simulated(as_xnnpack_runs_it(quantised), x)[1:]) > 50


@pytest.fixture(scope="module")
def spiky_convolution():
    torch.manual_seed(0)
    model = Residual()
    with torch.no_grad():
        model.depthwise[0].weight[0] = model.depthwise[0].bias[0] = 0
    plant_outliers(model.point.weight)
    samples = images()
    return model, torch.export.export(model, samples[0]), samples


@pytest.mark.parametrize("quantise", [rewrites.quantise_convolutions, quantised_by_executorch])
def test_a_convolution_with_outliers_is_ranked_first(spiky_convolution, quantise):
    model, program, samples = spiky_convolution
    simulation = QuantisedSimulation(functional(program), functional(quantise(program, samples)))
    [unquantised] = simulation.exact_outputs(samples[0])
    assert decibels(model(*samples[0]), torch.tensor(unquantised)) > 100
    first, second, *rest = simulation.errors([[sample] for sample in samples])
    assert first.name == "point"
    assert first.noise > 30 * second.noise
    assert "self.point(" in first.stack_trace
    assert {layer.name for layer in (second, *rest)} == {"stem.0", "depthwise.0", ":add", "last"}


def test_corrected_biases_leave_no_shift_in_a_channels_mean():
    model = nn.Sequential(nn.Conv2d(16, 16, 3), nn.ReLU(), nn.Conv2d(16, 8, 3, bias=False)).eval()
    with torch.no_grad():
        model[0].weight[:, 0, 0, 0] = 3  # coarse steps, whose errors meet the inputs' mean
    samples = [(5 + randn(1, 16, 16, 16),) for _ in range(5)]
    program = torch.export.export(model, samples[0])
    [x] = samples.pop()

    def shift(quantised):
        return (simulated(functional(quantised), x) - model(x)).mean((0, 2, 3)).norm()

    ours = rewrites.quantise_convolutions(program, samples)
    assert shift(ours) < 0.2 * shift(quantised_by_executorch(program, samples))


def test_corrections_that_harm_the_result_are_undone():
    """The ReLU discards the large errors that shift the mean, and keeps what a correction adds."""
    model = nn.Sequential(nn.Conv2d(2, 1, 1, bias=False), nn.ReLU()).eval()
    with torch.no_grad():
        model[0].weight[:] = torch.tensor([1.0, -0.0118]).view(1, 2, 1, 1)
    x = torch.zeros(1, 2, 16, 16)
    x[0, 0, :8], x[0, 1, 8:] = 1, 255
    quantised = rewrites.quantise_convolutions(torch.export.export(model, (x,)), [(x,)])
    assert decibels(model(x), simulated(functional(quantised), x)) > 40


def test_a_layer_is_not_blamed_for_the_shift_that_its_bias_corrects():
    model = nn.Sequential(nn.Conv2d(16, 16, 3), nn.ReLU(), nn.Conv2d(16, 8, 3)).eval()
    with torch.no_grad():
        model[0].weight[:, 0, 0, 0] = 30  # the other weights round to zero
    samples = [(randn(1, 16, 16, 16) * (torch.arange(16) > 0)[:, None, None],) for _ in range(4)]
    program = functional(torch.export.export(model, samples[0]))
    quantised = rewrites.quantise_convolutions(program, samples)
    first, second = QuantisedSimulation(program, quantised).errors([samples[:1]])
    assert first.name == "0" and first.noise > 100 * second.noise


def test_no_range_is_spent_on_what_a_relu_removes():
    def block(self, x):
        x = self.first(x).relu()
        return (self.second(x) + x).relu()

    model = Model(block, first=nn.Conv2d(3, 8, 1), second=nn.Conv2d(8, 8, 1))
    with torch.no_grad():
        model.second.bias[0] = -100
    samples = images()
    quantised = rewrites.quantise_convolutions(export(model, *samples[0]), samples)
    assert decibels(model(*samples[0]), simulated(quantised, *samples[0])) > 35


def test_ranges_cover_what_state_becomes():
    def accumulate(self, x):
        return self.conv(self.total.add_(x))

    model = Model(accumulate, conv=nn.Conv1d(4, 4, 3), total=torch.zeros(1, 4, 16))
    samples = [(torch.rand(1, 4, 16),) for _ in range(8)]
    program = functional(export(model, *samples[0]))
    quantised = rewrites.quantise_convolutions(program, samples)
    [*_, [expected]], [*_, [actual]] = (outputs(each, [samples]) for each in (program, quantised))
    assert decibels(torch.tensor(expected), torch.tensor(actual)) > 30


def test_a_model_that_writes_to_its_state_and_input_runs_as_simulated(tmp_path):
    def accumulate(self, x, count):
        count.add_(1)
        return self.total.add_(self.fc(x)) * 2

    model = Model(accumulate, fc=nn.Linear(8, 8), total=torch.ones(2, 8))
    inputs = randn(2, 8), torch.zeros(1)
    quantised = rewrites.quantise_linear(export(model, *inputs))
    first, second, afresh = outputs(quantised, [[inputs, inputs], [inputs]])
    assert (first[1] == afresh[1]).all() and inputs[1] == 0
    lowered = OnRuntime(quantised, tmp_path)
    for expected in first, second:
        count, actual = lowered(*(each.clone() for each in inputs))
        assert count == expected[0].item() == 1
        assert decibels(torch.tensor(expected[1]), actual) > 50


def test_a_layer_that_only_feeds_the_state_is_ranked_by_later_runs():
    def delay(self, x):
        y = self.now(x) + self.last
        self.last.copy_(self.later(x))
        return y

    model = Model(delay, now=nn.Linear(32, 32), later=nn.Linear(32, 32), last=torch.zeros(2, 32))
    plant_outliers(model.later.weight)
    runs = [(randn(2, 32).index_fill(1, torch.tensor([0]), 0),) for _ in range(3)]
    program = functional(export(model, *runs[0]))
    simulation = QuantisedSimulation(program, rewrites.quantise_linear(program))
    assert [layer.name for layer in simulation.errors([runs])] == ["later", "now"]
    assert [layer.name for layer in simulation.errors([runs[:1]])] == ["now", "later"]


def test_a_large_cache_of_zeros_stays_out_of_the_file(tmp_path):
    def remember(self, x):
        self.cache[0] = x * self.gain.mul_(0.5)
        return self.cache[:2].sum(0)

    model = Model(remember, cache=torch.zeros(1 << 16, 8), gain=torch.full((1,), 4.0))
    lowered = OnRuntime(export(model, torch.ones(8)), tmp_path)
    assert lowered.path.stat().st_size < 10_000
    assert [lowered(torch.ones(8))[0][0] for _ in range(2)] == [2, 1]


def test_an_etrecord_opens_as_the_export_that_it_was_made_from(tmp_path):
    model, x = Model(lambda self, x: self.head(x), head=nn.Linear(8, 8)), randn(2, 8)
    rewrites.lower(export(model, x), tmp_path / "fast.pte")
    np.savez(tmp_path / "sample.npz", input0=x.numpy())
    recorded = functional(rewrites.load(tmp_path / "fast.etrecord"))
    sample = rewrites.read_inputs(tmp_path / "sample.npz")
    assert decibels(model(x), simulated(recorded, *sample)) > 100
