"""Export the models in accuracy/: pairs that differ where a simple check does not look.

usage: export_accuracy.py OUT_DIR   (needs torch and executorch)
"""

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
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


class Detector(nn.Module):
    """Four box coordinates in pixels and six scores share one output, as in YOLO."""

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 16, 4, 4), nn.ReLU())
        self.boxes, self.scores = nn.Conv2d(16, 4, 1), nn.Conv2d(16, 6, 1)
        self.scores.weight.data *= 10
        self.register_buffer("pixels", torch.full((1, 4, 1, 1), 200.0))

    def forward(self, image):
        features = self.body(image)
        boxes = torch.sigmoid(self.boxes(features)) * self.pixels
        return torch.cat([boxes, torch.sigmoid(self.scores(features))], 1).flatten(2)


class Cache(nn.Module):
    """Sums a cache of twelve places. A faulty one weighs all places but the first wrongly."""

    def __init__(self, weight):
        super().__init__()
        self.register_buffer("cache", torch.zeros(12, 4))
        self.register_buffer("weights", torch.tensor([[1.0]] + [[weight]] * 11))

    def forward(self, value, position):
        self.cache.index_put_((position,), value)
        return (self.cache * self.weights).sum(0, keepdim=True) + value


class Writer(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain

    def forward(self, value, cache):
        cache.copy_(value * self.gain)
        return value + 1


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(600, 32), nn.Linear(32, 32)

    def forward(self, tokens):
        return self.head(self.words(tokens))


class Unrolled(nn.Module):
    """Each step uses the same layer, and cumsum keeps the steps in partitions of their own."""

    def __init__(self):
        super().__init__()
        self.cell = nn.Linear(96, 96)

    def forward(self, state):
        for _ in range(6):
            state = torch.cumsum(self.cell(state), 0)
        return state


def export(path, model, inputs, **quantisation):
    program = torch.export.export(model.eval(), inputs)
    if quantisation:
        quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(**quantisation))
        observed = prepare_pt2e(program.module(), quantizer)
        observed(*inputs)
        program = torch.export.export(convert_pt2e(observed), inputs)
    edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
    path.write_bytes(edge.to_executorch().buffer)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    torch.manual_seed(0)
    detector, image = Detector(), torch.rand(1, 3, 32, 32)
    np.savez(out / "detector.npz", input0=image.numpy())
    export(out / "detector.pte", detector, (image,))
    export(out / "detector_int8.pte", detector, (image,), is_per_channel=True)
    for suffix, factor in ("", 1.0), ("_faulty", 0.5):
        export(out / f"cache{suffix}.pte", Cache(factor), (torch.ones(1, 4), torch.tensor([0])))
        export(out / f"writer{suffix}.pte", Writer(3 * factor), (torch.ones(4), torch.zeros(4)))
    tokens = (torch.tensor([[1, 2, 3]]),)
    export(out / "tagger_int8.pte", Tagger(), tokens, is_per_channel=True, is_dynamic=True)
    export(out / "unrolled.pte", Unrolled(), (torch.ones(2, 96),))
