"""Run under PyTorch's Python: writes the exports and samples that the tests of `tune` use."""

import math
import sys
from pathlib import Path

import numpy as np
import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from torch import nn
from torch.nn import functional
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


def plant_outliers(weight):
    """They meet an input that is always zero, so they add nothing, and int8 loses all the rest."""
    with torch.no_grad():
        weight[:, 0] = 300 * weight.abs().max()


class Planted(nn.Module):
    def __init__(self, width=192):
        super().__init__()
        self.first, self.spiky, self.last = (nn.Linear(width, width) for _ in range(3))
        with torch.no_grad():
            self.first.bias[0] = -1000
        plant_outliers(self.spiky.weight)

    def forward(self, x):
        x = self.first(x).relu()
        x = self.spiky(x).relu()
        return self.last(x)


class Block(nn.Module):
    """Attention with a padding mask, and GELU as GPT-2 writes it. Its length is dynamic."""

    def __init__(self, width=16):
        super().__init__()
        self.mix = nn.Linear(width, width)

    def forward(self, x, seen):
        heads = x.unflatten(-1, (2, -1)).transpose(1, 2)
        x = functional.scaled_dot_product_attention(heads, heads, heads, seen[:, None, None])
        x = self.mix(x.transpose(1, 2).flatten(2))
        return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3.0)))


def quantised_by_executorch(program, samples, **options):
    configuration = get_symmetric_quantization_config(is_per_channel=True, **options)
    prepared = prepare_pt2e(program.module(), XNNPACKQuantizer().set_global(configuration))
    for sample in samples:
        prepared(*sample)
    return torch.export.export(convert_pt2e(prepared), samples[0])


def save(folder, name, model, samples, **options):
    (folder / name).mkdir()
    for index, sample in enumerate(samples):
        np.savez(folder / name / f"{index}.npz", *(each.numpy() for each in sample))
    program = torch.export.export(model.eval(), samples[0], **options)
    torch.export.save(program, folder / f"{name}.pt2")
    return program


def main(folder):
    torch.manual_seed(0)
    samples = [(torch.randn(64, 192),) for _ in range(4)]
    planted = save(folder, "planted", Planted(), samples)
    quantised = quantised_by_executorch(planted, samples, is_dynamic=True)
    torch.export.save(quantised, folder / "planted_int8.pt2")
    length = {1: torch.export.Dim("length", min=2, max=96)}
    # The last sample is wholly masked.
    samples = [
        (torch.randn(1, size, 16), torch.arange(size)[None] < seen)
        for size, seen in ((64, 50), (5, 5), (9, 0))
    ]
    save(folder, "block", Block(), samples, dynamic_shapes=(length, length))
    from awkward_exports import write_all  # beside this script

    write_all(folder, save)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
