import math

import pytest
import torch
from torch import randn
from torch.export import Dim
from torch.nn.functional import scaled_dot_product_attention as attention

from etprof.rewrites import plain_attention
from pytorch.checks import (
    Model,
    OnRuntime,
    assert_left_alone,
    assert_same,
    export,
    operators,
    rewritten,
)

FUSED = "scaled_dot_product_attention"


def tensors(query=(2, 4, 5, 8), key=(2, 4, 7, 8), value=None):
    return randn(query), randn(key), randn(value or (*key[:-1], 6))


def seen(*shape):
    """A mask in which the second row, if it has one, hides everything."""
    mask = torch.rand(shape) < 0.7
    mask[..., 0] = True
    mask[..., 1:2, :] = False
    return mask


def additive(mask, hidden=-math.inf):
    return randn(mask.shape).masked_fill(~mask, hidden)


CASES = {
    "no mask": lambda: (tensors(), {}),
    "a scale": lambda: (tensors(), {"scale": 0.9}),
    "a scale of 0": lambda: (tensors(), {"scale": 0.0}),
    "a negative scale and a mask": lambda: ((*tensors(), seen(5, 7)), {"scale": -1.0}),
    "causal, with more keys": lambda: (tensors(), {"is_causal": True}),
    "causal, with more queries": lambda: (tensors(key=(2, 4, 3, 8)), {"is_causal": True}),
    "wholly masked rows": lambda: ((*tensors(), seen(2, 1, 5, 7)), {}),
    "rows of -inf": lambda: ((*tensors(), additive(seen(2, 4, 5, 7))), {}),
    "rows of the least float": lambda: ((*tensors(), additive(seen(5, 7), -3.4e38)), {}),
    "no heads": lambda: (tensors((2, 5, 8), (2, 7, 8)), {}),
    "no batch": lambda: (tensors((5, 8), (7, 8)), {}),
    "keys shared by a batch": lambda: (tensors(key=(1, 4, 7, 8)), {}),
    "grouped queries": lambda: (
        (*tensors(key=(2, 2, 7, 8)), seen(2, 4, 5, 7)),
        {"enable_gqa": True},
    ),
    "grouped and causal": lambda: (
        tensors((1, 6, 5, 8), (1, 2, 5, 8)),
        {"enable_gqa": True, "is_causal": True},
    ),
    "keys and values grouped differently": lambda: (
        tensors(key=(2, 2, 7, 8), value=(2, 1, 7, 8)),
        {"enable_gqa": True},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_eager(case):
    inputs, options = CASES[case]()
    model = Model(lambda self, *given: attention(*given, **options))
    assert not operators(rewritten(plain_attention, model, *inputs))[FUSED]


@pytest.mark.parametrize("mask", [seen(5, 7), additive(seen(5, 7)), seen(1, 7), randn(5, 7)])
def test_a_stored_mask_is_guarded_only_if_it_hides_a_whole_row(mask):
    model = Model(lambda self, *given: attention(*given, self.mask), mask=mask)
    result = rewritten(plain_attention, model, *tensors())
    hides_a_row = not model(*tensors())[0, 0, 1].any()
    assert operators(result)["any"] == hides_a_row


def test_a_mask_that_changes_between_runs_is_not_taken_for_a_constant():
    def hide_more(self, *given):
        result = attention(*given, self.mask)
        self.mask.logical_and_(torch.zeros_like(self.mask))
        return result

    inputs = tensors()
    program = export(Model(hide_more, mask=torch.ones(5, 7, dtype=torch.bool)), *inputs)
    module = plain_attention(program).module()
    assert_same(module(*inputs), attention(*inputs))
    assert not module(*inputs).any()


def test_layers_share_the_work_on_one_mask():
    def twice(self, x, mask):
        mask = mask[:, None, None].expand(2, 1, 5, 5)
        x = attention(x, x, x, mask)
        return attention(x, x, x, mask)

    mask = torch.tensor([[True, True, False, True, False], [False] * 5])
    assert operators(rewritten(plain_attention, Model(twice), randn(2, 4, 5, 8), mask))["any"] == 1


@pytest.mark.parametrize(("hidden", "guards"), [(-math.inf, 1), (-3.4e38, 0)])
def test_a_mask_that_each_layer_makes_again_is_made_once(hidden, guards):
    def thrice(self, x, mask):
        for _ in range(3):
            x = attention(x, x, x, torch.where(mask, self.bias, hidden))
        return x

    model = Model(thrice, bias=randn(4, 5, 5))
    found = operators(rewritten(plain_attention, model, randn(2, 4, 5, 8), seen(2, 1, 5, 5)))
    assert (found["where"], found["any"]) == (1 + guards, guards)


def test_masks_that_differ_by_one_number_stay_apart():
    def twice(self, x, mask):
        for hidden in (-1.0, -2.0):
            x = attention(x, x, x, torch.where(mask, 0.0, hidden))
        return x

    rewritten(plain_attention, Model(twice), randn(2, 4, 5, 8), seen(2, 1, 5, 5))


def test_a_view_of_the_result_still_works():
    def merge_heads(self, x):
        x = x.transpose(1, 2)
        return attention(x, x, x).transpose(1, 2).contiguous().view(2, 5, 32)

    rewritten(plain_attention, Model(merge_heads), randn(2, 5, 4, 8))


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        (tensors(), {"dropout_p": 0.1}),
        ([each.half() for each in tensors()], {}),
        ([each.bfloat16() for each in tensors()], {}),
    ],
    ids=["dropout", "half", "bfloat16"],
)
def test_near_misses_are_left_alone(inputs, options):
    model = Model(lambda self, *given: attention(*given, **options))
    assert_left_alone(plain_attention, model, *inputs)


def test_a_dynamic_width_is_left_alone():
    model = Model(lambda self, x: attention(x, x, x))
    assert_left_alone(plain_attention, model, randn(2, 5, 8), dynamic=[{2: Dim("width", max=16)}])


def test_dynamic_shapes_masks_and_groups_on_the_runtime(tmp_path):
    def both(self, query, key, value, mask):
        return (
            attention(query, key, value, mask, enable_gqa=True),
            attention(query, key, value, is_causal=True, enable_gqa=True),
        )

    def inputs(batch, rows, columns):
        given = tensors((batch, 4, rows, 8), (batch, 2, columns, 8))
        return *given, seen(batch, 1, rows, columns)

    batch, rows, columns = Dim("batch", max=4), Dim("rows", max=9), Dim("columns", max=12)
    keys = {0: batch, 2: columns}
    dynamic = [{0: batch, 2: rows}, keys, keys, {0: batch, 2: rows, 3: columns}]
    model = Model(both)
    result = rewritten(plain_attention, model, *inputs(2, 5, 5), dynamic=dynamic)
    lowered = OnRuntime(result, tmp_path)
    for sizes in ((1, 1, 12), (4, 9, 3), (3, 2, 1)):
        given = inputs(*sizes)
        assert_same(lowered(*given), model(*given))
    assert "eq" not in lowered.outside_delegate()
