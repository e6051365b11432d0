"""Export the models that test a run's conditions: shapes' limits, a shared weight, and kernels.

usage: export_profile.py OUT_DIR   (needs torch and executorch)
"""

import lzma
import sys
from pathlib import Path

import numpy as np
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from export_explain import keep_only_json
from torch import nn
from torch.export import Dim, export
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, quantize_
from torchao.quantization.granularity import PerGroup
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


class Masked(nn.Module):
    def forward(self, scale, values, mask):
        return values * mask * scale


def lower(programs, **options):
    edge = to_edge_transform_and_lower(programs, partitioner=[XnnpackPartitioner()], **options)
    return edge.to_executorch()


def save_with_record(program, path):
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # It names this computer's folders.
    lowered = lower(program, generate_etrecord=True)
    lowered.save(str(path))
    lowered.get_etrecord().save(str(path.with_suffix(".etrecord")))
    keep_only_json(path.with_suffix(".etrecord"))


def eights():
    """Its height and width are multiples of 8, from 16 to 64."""
    model = nn.Sequential(nn.Conv2d(3, 2, 8, 8), nn.ReLU(), nn.ConvTranspose2d(2, 3, 8, 8)).eval()
    shapes = ({axis: 8 * Dim(f"axis{axis}", min=2, max=8) for axis in (2, 3)},)
    return export(model, (torch.randn(1, 3, 32, 32),), dynamic_shapes=shapes)


def masked():
    """Its last two inputs have one length, of up to 64. Its first input is static."""
    length = Dim("length", max=64)
    inputs = torch.ones(1), torch.ones(1, 8), torch.ones(1, 8)
    return export(Masked(), inputs, dynamic_shapes=(None, {1: length}, {1: length}))


def shared_weight():
    """Two methods with one 64 MiB weight, whose elements are equal so that the file packs well."""
    model = nn.Linear(4096, 4096, bias=False).eval()
    nn.init.constant_(model.weight, 0.5)
    rows = {"forward": 1, "second": 2}
    return lower({name: export(model, (torch.ones(count, 4096),)) for name, count in rows.items()})


def save_quantized_kernels(path):
    """XNNPACK chooses these kernels by the processor. The answers are the quantised graph's."""
    layers = nn.Conv2d(8, 16, 3), nn.Flatten(2), nn.Linear(64, 64), nn.Linear(64, 32)
    model, inputs = nn.Sequential(*layers).eval(), (torch.randn(1, 8, 10, 10),)
    four_bits = Int8DynamicActivationIntxWeightConfig(torch.int4, weight_granularity=PerGroup(32))
    quantize_(model, four_bits, lambda _, name: name == "3")
    quantizer = XNNPACKQuantizer()
    quantizer.set_module_name("0", get_symmetric_quantization_config(is_per_channel=True))
    dynamic = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True)
    quantizer.set_module_name("2", dynamic)
    prepared = prepare_pt2e(export(model, inputs).module(), quantizer)
    prepared(*inputs)
    converted = convert_pt2e(prepared)
    lower(export(converted, inputs)).save(str(path))
    answer = converted(*inputs).detach()
    np.savez(path.with_suffix(".npz"), input0=inputs[0].numpy(), output0=answer.numpy())


if __name__ == "__main__":
    out = Path(sys.argv[1])
    torch.manual_seed(0)
    save_with_record(eights(), out / "eights.pte")
    save_with_record(masked(), out / "masked.pte")
    (out / "shared_weight.pte.xz").write_bytes(lzma.compress(shared_weight().buffer, preset=1))
    save_quantized_kernels(out / "quantized_kernels.pte")
