"""What the tests of the rewrites share. They run under PyTorch's Python."""

from collections import Counter

import executorch.kernels.quantized  # noqa: F401  (registers embedding_byte)
import torch
from executorch.exir._serialize._program import deserialize_pte_binary
from executorch.runtime import Runtime
from torch.utils._pytree import tree_leaves

from etprof import rewrites
from etprof._analysis.accuracy.agreement import sqnr_db


class Model(torch.nn.Module):
    """A function as a module. Its tensors come first, as `self`."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            if isinstance(part, torch.Tensor):
                self.register_buffer(name, part)
            else:
                self.add_module(name, part)
        self.eval()

    def forward(self, *inputs):
        return self.function(self, *inputs)


def export(model, *inputs, dynamic=None):
    """`dynamic` has an entry for each input."""
    return torch.export.export(model, inputs, dynamic_shapes=dynamic and {"inputs": tuple(dynamic)})


def operators(program):
    calls = (node for node in program.graph.nodes if isinstance(node.target, torch._ops.OpOverload))
    return Counter(node.target.overloadpacket.__name__ for node in calls)


def assert_same(actual, expected):
    actual, expected = tree_leaves(actual), tree_leaves(expected)
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-5)


def rewritten(rewrite, model, *inputs, dynamic=None):
    """The rewritten program, once it is seen to differ from the export and agree with `model`."""
    program = export(model, *inputs, dynamic=dynamic)
    before = str(program.graph)
    result = rewrite(program)
    assert result is not program
    assert str(program.graph) == before
    assert_same(result.module()(*inputs), model(*inputs))
    return result


def assert_left_alone(rewrite, model, *inputs, dynamic=None):
    program = export(model, *inputs, dynamic=dynamic)
    assert rewrite(program) is program


class OnRuntime:
    """A program, lowered and loaded by ExecuTorch."""

    def __init__(self, program, folder):
        self.path = folder / "model.pte"
        rewrites.lower(program, self.path)
        self._program = Runtime.get().load_program(self.path)
        self._method = self._program.load_method("forward")

    def __call__(self, *inputs):
        return self._method.execute([each.contiguous() for each in inputs])

    def outside_delegate(self):
        """The names of the kernels that it needs."""
        [plan] = deserialize_pte_binary(self.path.read_bytes()).program.execution_plan
        return {operator.name.partition("::")[2] for operator in plan.operators}


def decibels(expected, actual):
    return sqnr_db(expected.detach().numpy(), actual.detach().numpy())
