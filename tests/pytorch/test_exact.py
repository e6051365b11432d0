"""The exact rewrites, other than attention."""

import copy
import importlib
import math
import sys

import pytest
import torch
from torch import nn, randn, tanh
from torch.export import Dim

from etprof.rewrites import drop_expands, fold_constants, fused_gelu, linear_layers, load
from pytorch.checks import (
    Model,
    OnRuntime,
    assert_left_alone,
    assert_same,
    export,
    operators,
    rewritten,
)

ROOT = math.sqrt(2 / math.pi)


def curve(x, cube=0.044715, power=3.0):
    return tanh(ROOT * (x + cube * torch.pow(x, power)))


GELUS = {
    "GPT-2": lambda x: 0.5 * x * (1.0 + curve(x)),
    "factored": lambda x: x * 0.5 * (1.0 + tanh(0.79788456 * x * (1 + 0.044715 * x * x))),
    "halved last": lambda x: (curve(x) * x + x) / 2,
    "of a sum": lambda x: 0.5 * (y := 2 * x + 1) * (1.0 + curve(y)),
    "tensors for numbers": lambda x: torch.tensor(0.5) * x * (torch.ones(1) + curve(x)),
    "erf": lambda x: x * 0.5 * (1.0 + torch.erf(x / math.sqrt(2.0))),
}


@pytest.mark.parametrize("spelling", GELUS)
def test_gelu(spelling):
    result = rewritten(fused_gelu, Model(lambda self, x: GELUS[spelling](x)), 3 * randn(4, 8))
    found = operators(result)
    assert (found["gelu"], found["tanh"], found["erf"], found["pow"]) == (1, 0, 0, 0)


def test_a_part_of_gelu_that_is_used_elsewhere_stays():
    model = Model(lambda self, x: (0.5 * x * (1 + (bent := curve(x))), bent))
    assert operators(rewritten(fused_gelu, model, randn(4, 8)))["tanh"] == 1


def changed_in_between(x, y):
    x = x.clone()
    bent = curve(x)
    x.add_(y)
    return 0.5 * x * (1 + bent)


NOT_GELUS = {
    "another coefficient": lambda x, y: 0.5 * x * (1 + curve(x, cube=0.0447)),
    "another power": lambda x, y: 0.5 * x * (1 + curve(x, power=2)),
    "another factor": lambda x, y: 0.6 * x * (1 + curve(x)),
    "a difference": lambda x, y: 0.5 * x * (1 - curve(x)),
    "a scaled sum": lambda x, y: 0.5 * x * torch.add(torch.ones(1), curve(x), alpha=2),
    "another tensor outside": lambda x, y: 0.5 * y * (1 + curve(x)),
    "another tensor inside": lambda x, y: 0.5 * x * (1 + tanh(ROOT * (x + 0.044715 * y**3))),
    "more dimensions": lambda x, y: 0.5 * x * (torch.ones(1, 1, 1) + curve(x)),
    "changed in between": changed_in_between,
    "tanh alone": lambda x, y: tanh(x),
}


@pytest.mark.parametrize("case", NOT_GELUS)
def test_near_misses_of_gelu_are_left_alone(case):
    model = Model(lambda self, x, y: NOT_GELUS[case](x, y))
    assert_left_alone(fused_gelu, model, randn(4, 8), randn(4, 8))


def with_weights(function):
    return Model(function, w=randn(8, 8), b=randn(8), table=randn(4, 8), stack=randn(2, 8, 8))


LINEARS = {
    "addmm": lambda self, x: torch.addmm(self.b, x, self.w),
    "matmul": lambda self, x: x[None] @ self.w,
    "a transposed weight": lambda self, x: torch.mm(x, self.table.T),
    "a shared weight": lambda self, x: torch.addmm(self.b, x @ self.w, self.w) + self.w[0],
}


@pytest.mark.parametrize("case", LINEARS)
def test_linear_layers(case):
    found = operators(rewritten(linear_layers, with_weights(LINEARS[case]), randn(4, 8)))
    assert found["linear"] and not (found["addmm"] or found["mm"] or found["matmul"])


def learns(self, x):
    self.w.add_(1)
    return x @ self.w


NOT_LINEARS = {
    "alpha": lambda self, x: torch.addmm(self.b, x, self.w, alpha=2),
    "beta": lambda self, x: torch.addmm(self.b, x, self.w, beta=0),
    "a matrix for a bias": lambda self, x: torch.addmm(self.table, x, self.w),
    "a computed weight": lambda self, x: x @ (self.w * x[0]),
    "the weight on the left": lambda self, x: self.w @ x.T,
    "a stack of weights": lambda self, x: x @ self.stack,
    "a vector": lambda self, x: x @ self.b,
    "a weight that changes": learns,
}


@pytest.mark.parametrize("case", NOT_LINEARS)
def test_near_misses_of_linear_layers_are_left_alone(case):
    assert_left_alone(linear_layers, with_weights(NOT_LINEARS[case]), randn(4, 8))


def test_no_expand_is_left_in_the_lowered_model(tmp_path):
    model = Model(lambda self, x: x.expand(2, 3, -1, 8).relu() @ x.transpose(2, 3))
    rows = [{2: Dim("rows", max=9)}]
    lowered = OnRuntime(rewritten(drop_expands, model, randn(2, 3, 4, 8), dynamic=rows), tmp_path)
    assert "expand_copy" not in lowered.outside_delegate()
    assert_same(lowered(x := randn(2, 3, 7, 8)), model(x))


@pytest.mark.parametrize(
    "function",
    [
        lambda self, x: x.expand(3, 4, 4) + 1,
        lambda self, x: x.expand(1, 1, 4, 4) + 1,
        lambda self, x: x @ x.repeat(2, 1, 1),
        lambda self, x: x.expand(1, 4, 4),
    ],
    ids=["repeats", "adds a dimension", "broadcast product", "is the output"],
)
def test_expands_that_matter_are_left_alone(function):
    assert_left_alone(drop_expands, Model(function), randn(1, 4, 4))


def test_an_expand_to_a_dynamic_size_is_left_alone():
    model = Model(lambda self, x, y: x.expand(y.shape[0], 4) * 2)
    dynamic = [None, {0: Dim("rows", min=1, max=8)}]
    assert_left_alone(drop_expands, model, randn(1, 4), randn(2, 4), dynamic=dynamic)


def test_constants_are_folded():
    def rotate(self, x):
        angles = torch.arange(4)[:, None] * self.b
        mask = torch.zeros(4, 8)
        mask[:, 2:] = 1
        return x * angles.cos() + self.positions(torch.arange(4)) * mask

    model = Model(rotate, b=randn(8), positions=nn.Embedding(512, 8))
    result = rewritten(fold_constants, model, randn(4, 8))
    assert operators(result) == {"mul": 1, "add": 1}
    assert sum(tensor.numel() for tensor in result.state_dict.values()) == 2 * 4 * 8


@pytest.mark.parametrize(
    "function",
    [
        lambda self, x: x + torch.rand(4, 8),
        lambda self, x: x + self.b.add_(1).cos(),
        lambda self, x: x[:1, :1] + torch.ones(1000, 1000).triu(),
        lambda self, x: x + torch.arange(x.shape[0])[:, None],
    ],
    ids=["random", "state", "large", "of a dynamic size"],
)
def test_what_varies_or_would_swell_the_file_is_not_folded(function, request):
    dynamic = [{0: Dim("rows", max=9)}] if "dynamic" in request.node.name else None
    assert_left_alone(fold_constants, Model(function, b=randn(8)), randn(4, 8), dynamic=dynamic)


def test_rewrites_keep_keywords_state_branches_and_source_lines():
    class Stateful(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(8))
            self.register_buffer("unsaved", randn(8, 8), persistent=False)
            self.act = Model(lambda self, x: GELUS["GPT-2"](x))

        def forward(self, input, *, gain):
            self.total += gain
            x = self.act(input @ self.unsaved + self.total)
            return {"y": torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))}

    model, x, gain = Stateful(), randn(4, 8), randn(8)
    program = torch.export.export(copy.deepcopy(model), (x,), {"gain": gain})
    result = linear_layers(fused_gelu(program))
    module = result.module()
    for _ in range(2):
        assert_same(module(x, gain=gain), model(x, gain=gain))
    [gelu] = result.graph.find_nodes(op="call_function", target=torch.ops.aten.gelu.default)
    assert [path for path, _ in gelu.meta["nn_module_stack"].values()] == ["", "act"]
    assert "self.act(" in gelu.meta["stack_trace"]


def test_a_rewritten_program_can_be_saved(tmp_path):
    model, x = with_weights(LINEARS["addmm"]), randn(4, 8)
    torch.export.save(linear_layers(export(model, x)), tmp_path / "model.pt2")
    assert_same(torch.export.load(tmp_path / "model.pt2").module()(x), model(x))


def test_loading_imports_the_class_that_the_model_returns(tmp_path, monkeypatch):
    (tmp_path / "answers.py").write_text(
        "import dataclasses, torch\n"
        "Answer = dataclasses.make_dataclass('Answer', ['y'])\n"
        "torch.export.register_dataclass(Answer, serialized_type_name='answers.Answer')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    answer = importlib.import_module("answers").Answer
    torch.export.save(export(Model(lambda self, x: answer(x + 1)), randn(2)), tmp_path / "m.pt2")
    torch.utils._pytree._deregister_pytree_node(answer)
    del sys.modules["answers"]
    assert load(tmp_path / "m.pt2").module()(torch.zeros(2)).y.tolist() == [1, 1]
