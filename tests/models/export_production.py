"""Export similarity.pte, whose work grows with the square of its input's rows.

usage: export_production.py   (needs torch and executorch)
"""

from pathlib import Path

import torch
from executorch.exir import to_edge_transform_and_lower

MAX_ROWS = 2048
WIDTH = 256


class Similarity(torch.nn.Module):
    """Compares every row with every other. On a long input the product is nearly all the work."""

    def forward(self, rows):
        rows = rows.relu()
        return (rows @ rows.t())[0]


if __name__ == "__main__":
    exported = torch.export.export(
        Similarity(),
        (torch.ones(4, WIDTH),),
        dynamic_shapes=({0: torch.export.Dim("rows", min=2, max=MAX_ROWS)},),
    )
    program = to_edge_transform_and_lower(exported).to_executorch()
    Path(__file__).with_name("similarity.pte").write_bytes(program.buffer)
