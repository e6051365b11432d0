"""Export prompt_and_decode.pte: like a language model, it takes 1 to 128 tokens and keeps a state.

usage: export_prompt_and_decode.py [FILE]   (needs torch and executorch)

traces/explain/prompt_and_decode.etdump.gz is the first release's trace of the committed file. A new
export has other weights, so that trace is refused as another model's.
"""

import sys
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn


class PromptAndDecode(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(16, 128)
        self.mix, self.head = nn.Linear(128, 128), nn.Linear(128, 16)
        self.register_buffer("state", torch.zeros(1, 128))

    def forward(self, tokens, position):
        self.state.add_(self.mix(self.embed(tokens)).erf().sum(1))
        return self.head(self.state) + position.float()


if __name__ == "__main__":
    torch.manual_seed(0)
    inputs = torch.ones(1, 8, dtype=torch.long), torch.zeros(1, dtype=torch.long)
    shapes = {1: torch.export.Dim("tokens", min=1, max=128)}, None
    model = PromptAndDecode().eval().requires_grad_(False)
    exported = torch.export.export(model, inputs, dynamic_shapes=shapes)
    program = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("prompt_and_decode.pte")
    path.write_bytes(program.to_executorch().buffer)
