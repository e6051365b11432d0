"""Export a model that calls every kernel of ExecuTorch's LLM library.

usage: export_llm_kernels.py OUT_DIR   (needs torch and executorch)

llm_kernels.npz holds its input, and the outputs that the same operators give in PyTorch.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from executorch.exir import EdgeCompileConfig, to_edge
from executorch.extension.llm.custom_ops import (  # noqa: F401 (they register the operators)
    custom_ops,
    op_fallback,
    op_tile_crop_aot,
)

TOKENS, HEADS, WIDTH, CONTEXT, START = 3, 2, 16, 8, 2
EXPERTS, DIM = 2, HEADS * WIDTH
llama = torch.ops.llama


def packed_experts(rows):
    """Random 4-bit weights in torchao's universal layout, with one group in each row."""
    header = np.zeros(16, np.int32)
    header[:8] = 6712, 1, 4, 0, 0, 8, 16, 2  # Magic, format, bits, zeros, bias, and the tile.
    random = np.random.default_rng(rows)
    experts = []
    for _ in range(EXPERTS):
        parts = [header.tobytes()]
        for _ in range(rows // 8):
            scales = random.uniform(0.01, 0.05, 8).astype(np.float32)
            parts += [random.bytes(8 * DIM // 2), scales.tobytes(), bytes(8 * 4)]
        experts.append(list(b"".join(parts)))
    return torch.tensor(experts, dtype=torch.uint8)


class EveryKernel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        cache = (1, CONTEXT, HEADS, WIDTH)
        constants = {
            "keys": torch.randn(cache),
            "values": torch.randn(cache),
            "mask": torch.randn(TOKENS, CONTEXT),
            "small": torch.randint(-100, 100, cache, dtype=torch.int8),
            "zeros": torch.zeros(*cache[:3], 1, dtype=torch.int8),
            "scales": torch.rand(*cache[:3], 1) / 50,
            "indices": torch.tensor([[5, 0, 3]]),
            "state": torch.randn(1, HEADS, WIDTH, WIDTH),
            "gate": torch.randn(EXPERTS, DIM),
            "bias": torch.randn(EXPERTS),
            "up": packed_experts(2 * DIM),
            "down": packed_experts(DIM),
        }
        for name, value in constants.items():
            self.register_buffer(name, value)

    def forward(self, x):
        return *self.attention(x), *self.caches(x), *self.recurrences(x), *self.others(x)

    def attention(self, x):
        keys, values = self.keys, self.values
        yield llama.custom_sdpa(x, keys, values, START, None, 0.0, True)
        yield llama.custom_sdpa(x, keys, values, START, self.mask, 0.0, False)
        yield llama.sdpa_with_kv_cache(
            x, x, x, keys.clone(), values.clone(), START, TOKENS, None, 0.0, True
        )
        # One token and several take different paths.
        for count in (1, TOKENS):
            query = (x[:, :count] * 20).to(torch.int8)
            own = self.zeros[:, :count].clone(), self.scales[:, :count].clone()
            yield llama.custom_quantized_sdpa(
                query, self.small, self.small, START, None, 0.0, True, None,
                *own, *(self.zeros, self.scales) * 2, False,
            )  # fmt: skip

    def caches(self, x):
        keys, values = self.keys.clone(), self.values.clone()
        llama.update_cache(x, keys, START)
        llama.update_cache_with_indices(x, values, 0, self.indices)
        return keys * 2, values * 2

    def recurrences(self, x):
        heads = x.transpose(1, 2).contiguous() / 4
        decay, beta = heads.sigmoid(), heads.sum(-1).sigmoid()
        yield from llama.gated_delta_rule(heads, heads, heads, beta, beta, self.state)
        yield from llama.channelwise_gated_delta_rule(heads, heads, heads, decay, beta, self.state)

    def others(self, x):
        yield llama.fast_hadamard_transform(x)
        yield llama.fallback(x)
        yield torch.ops.preprocess.tile_crop(x[0, :, :, :8].contiguous(), 2)
        yield llama.quantized_moe_ffn(
            x.reshape(TOKENS, DIM), self.gate, self.bias, self.up, self.down,
            1, EXPERTS, DIM, DIM, DIM, 4, "sigmoid", 1.0,
        )  # fmt: skip


if __name__ == "__main__":
    torch.manual_seed(0)
    model, x = EveryKernel(), torch.randn(1, TOKENS, HEADS, WIDTH)
    outputs = {f"output{n}": value.numpy() for n, value in enumerate(model(x))}
    unchecked = EdgeCompileConfig(_check_ir_validity=False, preserve_ops=[llama.fallback.default])
    edge = to_edge(torch.export.export(model, (x,)), compile_config=unchecked)
    stem = Path(sys.argv[1]) / "llm_kernels"
    stem.with_suffix(".pte").write_bytes(edge.to_executorch().buffer)
    np.savez(stem, input0=x.numpy(), **outputs)
