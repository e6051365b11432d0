"""Export ResNet-18 and MiniLM with XNNPACK, for `bench --real-models`. Downloads their weights.

usage: export_pretrained.py OUT_DIR   (needs torch, executorch, timm and transformers)
"""

import sys
from pathlib import Path

import numpy as np
import timm
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from transformers import AutoModel

TOKENS = 128


class SentenceEmbedding(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")

    def forward(self, ids, mask):
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask.unsqueeze(-1).float()).sum(1))


def export(stem, model, *inputs):
    program = to_edge_transform_and_lower(
        torch.export.export(model.eval(), inputs),
        partitioner=[XnnpackPartitioner()],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=True,
    ).to_executorch()
    stem.with_suffix(".pte").write_bytes(program.buffer)
    program.get_etrecord().save(stem.with_suffix(".etrecord"))
    arrays = {f"input{index}": tensor.numpy() for index, tensor in enumerate(inputs)}
    with torch.no_grad():
        np.savez(stem.with_suffix(".npz"), output0=model(*inputs).numpy(), **arrays)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    resnet = timm.create_model("resnet18.a1_in1k", pretrained=True)
    export(out / "resnet18_xnnpack", resnet, torch.randn(1, 3, 224, 224))
    ids = torch.randint(1000, 30000, (1, TOKENS))
    export(out / "minilm_xnnpack", SentenceEmbedding(), ids, torch.ones_like(ids))
