"""Export pairs of models that differ by a known amount of work.

stack11 does 10% more than stack10. long13 and long60 do 1.3 and 6 times the work of long10, but
only on inputs of over 128 rows.

usage: export_compare.py OUT_DIR   (needs torch and executorch)
"""

import sys
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn


class DeeperWhenLong(nn.Module):
    def __init__(self, depth):
        super().__init__()
        self.depth = depth
        self.layer = nn.Linear(16, 16, bias=False)
        # A permutation of order 2 keeps the outputs the same at any even depth.
        self.layer.weight.data = torch.eye(16).flip(0)

    def stack(self, x, depth):
        for _ in range(depth):
            x = self.layer(x)
        return x

    def forward(self, x):
        branches = (lambda x: self.stack(x, 2 * self.depth)), (lambda x: self.stack(x, 20))
        return torch.cond(x.shape[0] > 128, *branches, (x,))


def export(path, model, example, dynamic_shapes=None):
    exported = torch.export.export(model.eval(), (example,), dynamic_shapes=dynamic_shapes)
    # XNNPACK takes no layer inside a branch.
    partitioners = [] if dynamic_shapes else [XnnpackPartitioner()]
    edge = to_edge_transform_and_lower(exported, partitioner=partitioners)
    path.write_bytes(edge.to_executorch().buffer)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    for depth in (10, 11):
        torch.manual_seed(0)
        layers = [
            part for _ in range(depth) for part in (nn.Conv2d(16, 16, 3, padding=1), nn.ReLU())
        ]
        export(out / f"stack{depth}.pte", nn.Sequential(*layers), torch.randn(1, 16, 32, 32))
    rows = ({0: torch.export.Dim("rows", min=2, max=256)},)
    for depth in (10, 13, 60):
        export(out / f"long{depth}.pte", DeeperWhenLong(depth), torch.randn(256, 16), rows)
