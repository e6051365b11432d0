"""Export the small reference models, with eager PyTorch's outputs as their right answers.

Usage: export_models.py OUT_DIR [NAME...]

Needs torch and executorch, with the environment's bin folder on PATH for flatc.
"""

import copy
import importlib
import os
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import nn, randn
from torch.export import Dim


class Add(nn.Module):
    def forward(self, x, y):
        return x + y


class LargeValues(nn.Module):
    """An image in and a vocabulary's scores out, with next to no work between them."""

    def forward(self, image):
        return image.flatten()[:50_000]


class Chain(nn.Module):
    def forward(self, x):
        for _ in range(200):
            x = torch.relu(x - 0.001)
        return x


class Mixed(nn.Module):
    """XNNPACK partitions with operators between them that it does not take."""

    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(64, 128), nn.Linear(128, 10)

    def forward(self, x):
        y = self.b(torch.cumsum(torch.relu(self.a(x)), 1))
        return y, y.argmax(1)


class Lookup(nn.Module):
    """Fails in mid-run when an index is 16 or more."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(16, 8)

    def forward(self, ids):
        return self.table(ids + 0).sum(1)


class QuantizedLookup(nn.Module):
    """Its kernel aborts the process when an index is 16 or more."""

    def __init__(self):
        super().__init__()
        importlib.import_module("executorch.kernels.quantized")  # Registers the operator.
        self.register_buffer("table", torch.arange(128, dtype=torch.uint8).view(16, 8))
        self.register_buffer("scales", torch.ones(16))

    def forward(self, ids):
        lookup = torch.ops.quantized_decomposed.embedding_byte
        return lookup(self.table, self.scales, None, 0, 255, ids)


class Counter(nn.Module):
    """Keeps state between runs: a reload or a hidden extra run changes its answers."""

    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(4))

    def forward(self, x):
        self.total.add_(x)
        return self.total * 1


class Branch(nn.Module):
    def forward(self, x):
        return torch.cond(x.sum() > 0, lambda t: t.sin(), lambda t: t.cos() * 2, (x,))


class Dtypes(nn.Module):
    def forward(self, h, i, b, u):
        return h * 2, i + 1, ~b, u.to(torch.int32)


class Layers(nn.Module):
    """Parallel branches in one partition. `wide` does nearly all the arithmetic."""

    def __init__(self):
        super().__init__()
        self.head, self.wide = nn.Conv2d(16, 2, 1), nn.Conv2d(16, 16, 7, padding=3)
        self.left, self.right, self.stem = (
            nn.Conv2d(16, 16, 1),
            nn.Conv2d(16, 16, 1),
            nn.Conv2d(3, 16, 1),
        )

    def forward(self, x):
        x = self.stem(x).relu()
        return self.head(self.left(x) + self.wide(x).relu() + self.right(x)).mean((2, 3))


class FeedForward(nn.Module):
    """Since ExecuTorch 1.6, XNNPACK has a node of its own for this GELU."""

    def __init__(self):
        super().__init__()
        self.up, self.act, self.down = nn.Linear(32, 96), nn.GELU("tanh"), nn.Linear(96, 32)

    def forward(self, x):
        return self.down(self.act(self.up(x)))


def encoder():
    layer = nn.TransformerEncoderLayer(64, 4, 128, dropout=0.0, batch_first=True)
    return nn.TransformerEncoder(layer, 4, enable_nested_tensor=False)


def convnet():
    layers, c = [], 3
    for out, stride in [(16, 2), (24, 2), (32, 2), (64, 2), (96, 1)]:
        layers += [
            nn.Conv2d(c, c * 4, 1),
            nn.ReLU6(),
            nn.Conv2d(c * 4, c * 4, 3, stride, 1, groups=c * 4),
            nn.ReLU6(),
            nn.Conv2d(c * 4, out, 1),
        ]
        c = out
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(c, 10))


@dataclass
class Recipe:
    model: nn.Module
    inputs: tuple
    xnnpack: bool = False
    etrecord: bool = False
    dynamic: tuple | None = None
    # Where the weights go: "pte", one "ptd", or a .ptd for each of the delegated "layers".
    weights: str = "pte"
    stateful: bool = False
    # False leaves inputs, outputs and buffers out of the memory plan.
    planned: bool = True


def channels_last():
    layout = {"memory_format": torch.channels_last}
    image = torch.arange(12.0).view(1, 3, 2, 2)
    return Recipe(nn.Conv2d(3, 2, 1).to(**layout), (image.to(**layout),))


def dtypes():
    flags, octets = torch.tensor([True, False]), torch.tensor([0, 200, 255], dtype=torch.uint8)
    return Recipe(Dtypes(), (randn(3).half(), torch.arange(3), flags, octets))


def split():
    layers = nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 3))
    return Recipe(layers, (randn(2, 8),), xnnpack=True, weights="layers")


BATCH = ({0: Dim("n", min=1, max=32)},)
RECIPES = {
    "add": lambda: Recipe(Add(), (randn(2, 2), randn(2, 2))),
    "bfloat16": lambda: Recipe(Add(), (randn(3).bfloat16(), randn(3).bfloat16())),
    "branch": lambda: Recipe(Branch(), (-torch.ones(3),)),
    "branch_unplanned": lambda: Recipe(Branch(), (-torch.ones(3),), planned=False),
    "chain400": lambda: Recipe(Chain(), (randn(8).abs() + 1,)),
    "chain400_dynamic": lambda: Recipe(Chain(), (randn(32).abs() + 1,), dynamic=BATCH),
    "channels_last": channels_last,
    "convnet_cpu": lambda: Recipe(convnet(), (randn(1, 3, 128, 128),)),
    "convnet_xnnpack": lambda: Recipe(convnet(), (randn(1, 3, 128, 128),), xnnpack=True),
    "counter": lambda: Recipe(Counter(), (torch.ones(4),), stateful=True),
    "counter_unplanned": lambda: Recipe(Counter(), (torch.ones(4),), planned=False),
    "dtypes": dtypes,
    "dynamic": lambda: Recipe(nn.Linear(8, 2), (randn(4, 8),), dynamic=BATCH),
    "dynamic_xnnpack": lambda: Recipe(nn.Linear(8, 2), (randn(4, 8),), xnnpack=True, dynamic=BATCH),
    "encoder_cpu": lambda: Recipe(encoder(), (randn(1, 16, 64),)),
    "encoder_xnnpack": lambda: Recipe(encoder(), (randn(1, 16, 64),), xnnpack=True, etrecord=True),
    "large_values": lambda: Recipe(LargeValues(), (torch.arange(224.0).repeat(1, 3, 224, 1),)),
    "layers_xnnpack": lambda: Recipe(Layers(), (randn(1, 3, 64, 64),), xnnpack=True, etrecord=True),
    "linear_external": lambda: Recipe(nn.Linear(3, 3), (torch.ones(3, 3),), weights="ptd"),
    "lookup": lambda: Recipe(Lookup(), (torch.tensor([[1, 5, 15]]),)),
    "lookup_quantized": lambda: Recipe(QuantizedLookup(), (torch.tensor([1, 5, 15]),)),
    "mixed_xnnpack": lambda: Recipe(Mixed(), (randn(4, 64),), xnnpack=True, etrecord=True),
    "split_xnnpack": split,
    "tanh_gelu_16": lambda: Recipe(FeedForward(), (randn(16, 32),), xnnpack=True, etrecord=True),
}


def lower(name, recipe):
    exported = torch.export.export(recipe.model, recipe.inputs, dynamic_shapes=recipe.dynamic)
    if recipe.weights == "layers":
        for node in exported.graph.nodes:
            if node.name.startswith("p_"):
                node.meta["custom"] = {"delegate_constant_tag": f"{name}_layer{node.name[2]}"}
    edge = to_edge_transform_and_lower(
        exported,
        partitioner=[XnnpackPartitioner()] if recipe.xnnpack else None,
        generate_etrecord=recipe.etrecord,
    )
    config = ExecutorchBackendConfig(external_constants=recipe.weights == "ptd")
    if recipe.stateful:
        config.passes = [InitializedMutableBufferPass(["total"])]
    if not recipe.planned:
        config.emit_mutable_buffer_names = True
        config.memory_planning_pass = MemoryPlanningPass(
            alloc_graph_input=False, alloc_graph_output=False, alloc_mutable_buffers=False
        )
    return edge.to_executorch(config)


def strip_paths(record: Path) -> None:
    """Make the stack traces in an ETRecord relative, so that it names no local folder."""
    with zipfile.ZipFile(record) as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(record, "w", zipfile.ZIP_DEFLATED) as new:
        for name, data in members.items():
            if data.startswith(b"{"):
                data = data.replace(os.fsencode(sys.modules["__main__"].__file__), b"model.py")
                data = data.replace(os.fsencode(Path(torch.__file__).parents[1]), b"site-packages")
            new.writestr(name, data)


def to_numpy(tensor):
    """In logical order. NumPy has no bfloat16."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).contiguous().numpy()


def export(out, name):
    torch.manual_seed(0)
    recipe = RECIPES[name]()
    with torch.no_grad():
        outputs = copy.deepcopy(recipe.model.eval())(*recipe.inputs)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)

    program = lower(name, recipe)
    (out / f"{name}.pte").write_bytes(program.buffer)
    if recipe.weights != "pte":
        program.write_tensor_data_to_file(str(out))
    if recipe.weights == "ptd":
        (out / "_default_external_constant.ptd").replace(out / f"{name}.ptd")
    if recipe.etrecord:
        program.get_etrecord().save(str(out / f"{name}.etrecord"))
        strip_paths(out / f"{name}.etrecord")
    arrays = {f"input{i}": to_numpy(tensor) for i, tensor in enumerate(recipe.inputs)}
    arrays |= {f"output{i}": to_numpy(tensor) for i, tensor in enumerate(outputs)}
    np.savez_compressed(out / f"{name}.npz", **arrays)


if __name__ == "__main__":
    for model_name in sys.argv[2:] or RECIPES:
        export(Path(sys.argv[1]), model_name)
