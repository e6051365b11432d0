"""Export the models whose inputs, outputs or methods are unusual. Their answers are plain to see.

usage: export_interfaces.py OUT_DIR   (needs torch and executorch)
"""

import sys
from pathlib import Path

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, schema, to_edge
from executorch.exir._serialize._program import deserialize_pte_binary, serialize_pte_binary
from executorch.exir.passes import MemoryPlanningPass


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def trace(function, *inputs):
    return torch.export.export(Function(function), inputs)


def lower(methods, constants=None, **config):
    unchecked = EdgeCompileConfig(_check_ir_validity=False)
    edge = to_edge(methods, constant_methods=constants, compile_config=unchecked)
    return edge.to_executorch(ExecutorchBackendConfig(**config)).buffer


def with_string_input(text):
    """The runtime takes a string input, but the exporter writes None in its place."""
    file = deserialize_pte_binary(
        lower(trace(lambda x, text: x + 1, ones(), text), {"greeting": text})
    )
    forward = file.program.execution_plan[0]
    forward.values[forward.inputs[1]] = schema.EValue(schema.String(text))
    return bytes(serialize_pte_binary(file))


def ones(dtype=torch.float32):
    return torch.ones(2, dtype=dtype)


def models():
    yield "scalars", lower(trace(lambda x, n, f, b: (x * n + f, n, f, b), ones(), 3, 0.5, True))
    yield "text", with_string_input("héllo 🌍")
    yield "optional", lower(trace(lambda x, nothing: (x + 1, None), ones(), None))
    yield (
        "edge_shapes",
        lower(trace(lambda s, e: (s + 1, e + 1), torch.tensor(1.0), torch.ones(0, 3))),
    )
    unplanned = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    yield (
        "unplanned",
        lower(trace(lambda x, y: (x + y, x * y), ones(), ones()), memory_planning_pass=unplanned),
    )
    yield (
        "methods",
        lower(
            {"encode": trace(lambda x: x + 1, ones()), "decode": trace(lambda x: x * 2, ones())},
            {"vocabulary_size": 32000},
        ),
    )
    wide = [ones(t) for t in (torch.int8, torch.int16, torch.float64, torch.complex64)]
    yield "more_dtypes", lower(trace(lambda *inputs: [x + x for x in inputs], *wide))
    many = [ones() for _ in range(40)]
    yield "many_values", lower(trace(lambda *inputs: [x + 1 for x in inputs], *many))


if __name__ == "__main__":
    for name, program in models():
        (Path(sys.argv[1]) / f"{name}.pte").write_bytes(program)
