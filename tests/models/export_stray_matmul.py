"""Export stray_matmul.pte: XNNPACK takes its small layer, but not its large matmul of doubles.

usage: export_stray_matmul.py   (needs torch and executorch)
"""

from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower


class StrayMatmul(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.widen = torch.nn.Linear(4, 256)

    def forward(self, x):
        square = self.widen(x).double()
        return square @ square


if __name__ == "__main__":
    torch.manual_seed(0)
    exported = torch.export.export(StrayMatmul().eval(), (torch.ones(256, 4),))
    program = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
    Path(__file__).with_name("stray_matmul.pte").write_bytes(program.to_executorch().buffer)
