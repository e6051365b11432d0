"""Export the models that test layers and findings, and record a trace of each.

usage: export_explain.py [NAME...]

Needs torch and executorch, and writes here and in ../traces/explain. release_1_0 is to be exported
with ExecuTorch 1.0, and only when it is named.
"""

import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.pass_base import ExportPass
from functorch.experimental import control_flow
from torch import nn
from torch.export import Dim

MODELS = Path(__file__).resolve().parent
TRACES = MODELS.parent / "traces" / "explain"
WIDTH, TOKENS, VOCABULARY = 16, 64, 1000


class TwoLinears(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.large, self.small = nn.Linear(32, hidden), nn.Linear(hidden, 2)

    def forward(self, x):
        hidden = self.large(x)
        return self.small(hidden)


class Variety(nn.Module):
    """Nodes whose events differ from them in name or in number."""

    def __init__(self):
        super().__init__()
        self.point, self.strided = nn.Conv2d(4, 8, 1), nn.Conv2d(8, 8, 1, stride=2)
        self.depthwise, self.grouped = (
            nn.Conv2d(8, 8, 3, 1, 1, groups=8),
            nn.Conv2d(8, 8, 1, groups=2),
        )
        self.up, self.pool = nn.ConvTranspose2d(16, 4, 2, 2), nn.MaxPool2d(2)
        self.gelu, self.sigmoid, self.swish = nn.GELU("tanh"), nn.Sigmoid(), nn.Hardswish()

    def forward(self, x):
        x = self.strided(self.gelu(self.point(x)))
        x = (x + self.depthwise(x)).relu()
        x = torch.cat([self.sigmoid(x), self.grouped(x)], 1)
        return self.pool(self.swish(self.up(x)))


class Choice(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose2d(2, 3, 2, 2)
        self.yes, self.no = nn.Linear(8, 4), nn.Linear(8, 4)

    def forward(self, x):
        x = self.up(x)
        return torch.cond(x.sum() > -1e9, lambda t: self.yes(t), lambda t: self.no(t), (x,))


class SpelledOutGelu(nn.Module):
    def forward(self, x):
        return 0.5 * x * (1.0 + torch.tanh(0.7978845608 * (x + 0.044715 * torch.pow(x, 3.0))))


class Attention(nn.Module):
    def __init__(self, eager):
        super().__init__()
        self.eager, self.project = eager, nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        x = self.project(x).view(1, TOKENS, 4, -1).transpose(1, 2)
        if self.eager:
            x = (x @ x.transpose(2, 3)).softmax(-1) @ x
        else:
            x = nn.functional.scaled_dot_product_attention(x, x, x)
        return x.transpose(1, 2).reshape(1, TOKENS, WIDTH)


class Decoder(nn.Module):
    """A language model with four faults, or with all of them mended."""

    def __init__(self, mended):
        super().__init__()
        self.embed, self.attention = nn.Embedding(VOCABULARY, WIDTH), Attention(eager=mended)
        gelu = nn.GELU("tanh") if mended else SpelledOutGelu()
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), gelu, nn.Linear(4 * WIDTH, WIDTH))
        self.head, self.keep = nn.Linear(WIDTH, VOCABULARY), 1 if mended else TOKENS

    def forward(self, ids):
        x = self.mlp(self.attention(self.embed(ids)))
        return self.head(x[:, -self.keep :])


class DropIdentityExpand(ExportPass):
    def call_operator(self, op, args, kwargs, meta):
        if "expand_copy" in str(op) and args[0].data.shape == meta["val"].shape:
            return args[0]
        return super().call_operator(op, args, kwargs, meta)


class NormFirst(nn.Module):
    """XNNPACK runs a batch norm that follows no convolution as a convolution of its own."""

    def __init__(self):
        super().__init__()
        self.steps = nn.ModuleList(
            [nn.Conv2d(4, 8, 3), nn.ReLU(), nn.BatchNorm2d(8), nn.Identity()]
        )
        self.last = nn.Conv2d(8, 4, 3)

    def forward(self, x):
        for step in self.steps[:3]:  # a slice must not change these layers' names
            x = step(x)
        return self.last(x)


class Loop(nn.Module):
    """The partitioner takes `before`, but not what is inside the loop."""

    def __init__(self):
        super().__init__()
        self.before, self.inside = nn.Linear(8, 96), nn.Linear(96, 96, bias=False)

    def forward(self, x):
        return control_flow.map(lambda rows: (rows @ self.inside.weight).relu(), self.before(x))


class Tied(nn.Module):
    """One weight, which both a kernel and the delegate use."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, ids):
        return self.head(self.embed(ids))


class Thumbnail(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3)

    def forward(self, images):
        return self.conv(nn.functional.interpolate(images, (32, 32), mode="bilinear"))


def export_bounded(name, side):
    """Nearly all its planned memory is its input, at the bounds."""
    bounds = {0: Dim("batch", max=8), 2: Dim("height", max=side), 3: Dim("width", max=side)}
    images = torch.randn(2, 3, 48, 48)
    exported = torch.export.export(Thumbnail().eval(), (images,), dynamic_shapes=(bounds,))
    program = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
    (MODELS / f"{name}.pte").write_bytes(program.to_executorch().buffer)


def export_two_methods(name):
    """Before ExecuTorch 1.2, the record of these holds one graph, under no method's name."""
    rows = torch.randn(4, 32)
    methods = {"forward": TwoLinears(64), "narrow": TwoLinears(8)}
    program = to_edge_transform_and_lower(
        {method: torch.export.export(model.eval(), (rows,)) for method, model in methods.items()},
        partitioner=[XnnpackPartitioner()],
        constant_methods={"get_width": 32},
        generate_etrecord=True,
    ).to_executorch()
    save(name, program)


def export(name, model, x, delegate=True, passes=None, inline=False, external=False):
    exported = torch.export.export(model.eval(), (x,))
    for node in exported.graph.nodes:
        if external and node.name.startswith("p_"):
            node.meta["custom"] = {"delegate_constant_tag": name}
    program = to_edge_transform_and_lower(
        exported,
        transform_passes=passes,
        partitioner=[XnnpackPartitioner()] if delegate else None,
        generate_etrecord=True,
    ).to_executorch(ExecutorchBackendConfig(extract_delegate_segments=not inline))
    save(name, program)
    record_trace(name, x, str(MODELS / f"{name}.ptd") if external else None)


def save(name, program):
    (MODELS / f"{name}.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(str(MODELS))
    program.get_etrecord().save(str(MODELS / f"{name}.etrecord"))
    keep_only_json(MODELS / f"{name}.etrecord")


def keep_only_json(record):
    """Leave out the pickles, which are large, and every local folder's name."""
    with zipfile.ZipFile(record) as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(record, "w", zipfile.ZIP_DEFLATED) as new:
        for name, data in members.items():
            if data.startswith(b"{") and name != "exported_program":
                data = data.replace(os.fsencode(Path(__file__).resolve()), b"model.py")
                data = data.replace(os.fsencode(Path(torch.__file__).parents[1]), b"site-packages")
                new.writestr(name, data)


def record_trace(name, x, data=None):
    """With ExecuTorch's own writer, so with no trailer."""
    from executorch.extension.pybindings import portable_lib

    portable_lib._unsafe_reset_threadpool(1)
    module = portable_lib._load_for_executorch(
        str(MODELS / f"{name}.pte"), data, enable_etdump=True
    )
    for _ in range(7):
        module.forward([x])
    module.write_etdump_result_to_file(str(TRACES / f"{name}.etdump"))


ROWS, IDS = torch.ones(256, 32), torch.arange(TOKENS).unsqueeze(0)
EXPORTS = {
    "two_linears": lambda name: export(name, TwoLinears(128), ROWS, inline=True, external=True),
    "two_linears_narrow": lambda name: export(name, TwoLinears(64), ROWS),
    "variety_xnnpack": lambda name: export(name, Variety(), torch.randn(1, 4, 32, 32)),
    "norm_first": lambda name: export(name, NormFirst(), torch.randn(1, 4, 16, 16)),
    "choice": lambda name: export(name, Choice(), torch.randn(1, 2, 4, 4), delegate=False),
    "decoder_faulty": lambda name: export(name, Decoder(mended=False), IDS),
    "decoder_mended": lambda name: export(name, Decoder(True), IDS, passes=[DropIdentityExpand()]),
    "loop": lambda name: export(name, Loop(), torch.randn(4, 256, 8)),
    "tied": lambda name: export(name, Tied(), IDS[:, :1]),
    "big_bounds": lambda name: export_bounded(name, 4096),
    "small_bounds": lambda name: export_bounded(name, 64),
    "layers_xnnpack": lambda name: record_trace(
        name, torch.from_numpy(np.load(MODELS / f"{name}.npz")["input0"])
    ),
}

if __name__ == "__main__":
    TRACES.mkdir(exist_ok=True)
    for chosen in sys.argv[1:] or EXPORTS:
        torch.manual_seed(0)
        (EXPORTS | {"release_1_0": export_two_methods})[chosen](chosen)
