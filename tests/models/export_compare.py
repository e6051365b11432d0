"""Export stack10 and stack11: one model, and the same with 10% more work.

usage: export_compare.py OUT_DIR   (needs torch and executorch)
"""

import sys
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn


def export(out, depth):
    torch.manual_seed(0)
    layers = [part for _ in range(depth) for part in (nn.Conv2d(16, 16, 3, padding=1), nn.ReLU())]
    exported = torch.export.export(nn.Sequential(*layers).eval(), (torch.randn(1, 16, 32, 32),))
    edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
    (out / f"stack{depth}.pte").write_bytes(edge.to_executorch().buffer)


if __name__ == "__main__":
    for convolutions in (10, 11):
        export(Path(sys.argv[1]), convolutions)
