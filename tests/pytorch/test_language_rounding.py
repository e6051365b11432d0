"""Rounding a language model's layers."""

import pytest
import torch
from torchao.quantization.quant_primitives import _choose_qparams_and_quantize_scale_only_hqq

from etprof._pytorch.language.rounding import Matrix, round_linears, round_table


def correlated(tokens, mixing):
    return torch.randn(tokens, len(mixing)) @ mixing


def error(rounded, weight, given, exact=None):
    wanted = (given if exact is None else exact) @ weight.T
    return float((rounded.linear(given, None) - wanted).square().mean() / wanted.var(0).mean())


def test_compensation_beats_rounding_to_nearest_on_new_inputs():
    weight, mixing = torch.randn(48, 64), torch.randn(8, 64)
    x, new = (correlated(1000, mixing) + 0.1 * torch.randn(1000, 64) for _ in range(2))
    [rounded] = round_linears([Matrix(weight, 4)], x, x)
    assert error(rounded, weight, new) < 0.3 * error(round_table(weight, 4), weight, new)


def test_searched_steps_are_no_worse_than_those_of_torchaos_hqq():
    weight = torch.randn(256, 64)
    codes, steps = _choose_qparams_and_quantize_scale_only_hqq(weight, [1, 32], -8, 7)
    theirs = codes * steps.repeat_interleave(32, 1)
    assert (round_table(weight, 4).weight() - weight).norm() <= (theirs - weight).norm()


def test_a_layer_undoes_the_errors_of_those_before_it():
    weight, exact = torch.randn(48, 64), torch.randn(2000, 64)
    given = exact + exact @ torch.randn(64, 64) / 50
    [alone] = round_linears([Matrix(weight, 8)], exact, exact)
    [in_turn] = round_linears([Matrix(weight, 8)], given, exact)
    assert error(in_turn, weight, given, exact) < 0.1 * error(alone, weight, given, exact)


@pytest.mark.parametrize("outlier", ["varies", "is constant"])
def test_one_huge_input_does_not_use_up_the_levels_of_the_others(outlier):
    weight, x = torch.randn(48, 64), torch.randn(1000, 64)
    x[:, 5] = 200 * x[:, 5] if outlier == "varies" else 200
    weight[:, 5] /= 200
    [rounded] = round_linears([Matrix(weight, 8)], x, x)
    assert error(rounded, weight, x) < 0.05 * error(round_table(weight, 8), weight, x)


def test_one_huge_token_does_not_spoil_the_rest():
    weight, x = torch.randn(48, 64), correlated(1000, torch.randn(8, 64))
    x += 0.1 * torch.randn(1000, 64)
    [usual] = round_linears([Matrix(weight, 4)], x, x)
    with_huge = torch.cat([3000 * torch.randn(1, 64), x])
    [rounded] = round_linears([Matrix(weight, 4)], with_huge, with_huge)
    assert error(rounded, weight, x) < 2 * error(usual, weight, x)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("live_inputs", [0, 1, 40])
def test_zeros_give_steps_that_xnnpack_takes(bits, live_inputs):
    weight, x = torch.randn(8, 64), torch.randn(100, 64)
    weight[0], weight[1, :32], x[:, live_inputs:] = 0, 0, 0
    [rounded] = round_linears([Matrix(weight, bits)], x, x)
    assert (rounded.steps > 0).all() and rounded.steps.isfinite().all()
    assert bits == 8 or rounded.steps.equal(rounded.steps.bfloat16().float())
    assert rounded.linear(x, None).isfinite().all()
    assert rounded.codes.min() >= (-8 if bits == 4 else -127)
    assert rounded.codes.max() <= (7 if bits == 4 else 127)
