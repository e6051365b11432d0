"""Export one toy language model in each of the forms that ExecuTorch's LLM programs have.

usage: export_llm_forms.py OUT_DIR   (needs torch and executorch)

The next token is the sum of (position + 1) * (token + 1) over all tokens so far, modulo 23. So a
token that is lost, repeated or misplaced changes the reply. All logits are negative.
"""

import sys
from pathlib import Path

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass

VOCABULARY, CONTEXT, PIECE = 23, 32, 4


def logits(terms, places, dtype):
    """`terms` is by position; each of `places` sees itself and those before it."""
    seen = torch.arange(terms.shape[0]).unsqueeze(0) <= places.unsqueeze(1)
    chosen = (terms * seen.float()).sum(1, keepdim=True) % VOCABULARY
    return (-1 - (torch.arange(VOCABULARY) - chosen).abs()).unsqueeze(0).to(dtype)


class Uncached(torch.nn.Module):
    def forward(self, tokens):
        places = torch.arange(tokens.shape[1])
        return logits(((places + 1) * (tokens[0] + 1)).float(), places, torch.float32)


class Cached(torch.nn.Module):
    def __init__(self, dtype=torch.float32, per_token=False, last_only=False):
        super().__init__()
        self.register_buffer("terms", torch.zeros(CONTEXT))
        self.dtype, self.per_token, self.last_only = dtype, per_token, last_only

    def forward(self, tokens, position):
        places = position if self.per_token else position + torch.arange(tokens.shape[1])
        self.terms[places] = ((places + 1) * (tokens.reshape(-1) + 1)).float()
        found = logits(self.terms, places, self.dtype)
        return found[:, -1] if self.last_only else found


class Embedding(torch.nn.Module):
    def forward(self, tokens):
        return tokens.float().unsqueeze(-1)


def ids(*shape):
    return torch.zeros(shape, dtype=torch.int64)


def trace(module, *inputs, most=None):
    """With `most`, the number of tokens is dynamic."""
    tokens = most and torch.export.Dim("tokens", max=most)
    shapes = [{x.shape.index(PIECE): tokens} if PIECE in x.shape else None for x in inputs]
    return torch.export.export(module, inputs, dynamic_shapes=shapes if most else None)


def lower(methods, **config):
    constants = {"get_max_context_len": CONTEXT, "get_eos_ids": [0]}
    unchecked = EdgeCompileConfig(_check_ir_validity=False)
    edge = to_edge(methods, constant_methods=constants, compile_config=unchecked)
    return edge.to_executorch(ExecutorchBackendConfig(**config)).buffer


def models():
    piece, start = ids(1, PIECE), ids(1)
    yield "uncached", lower(trace(Uncached(), piece, most=CONTEXT))
    yield "uncached_static", lower(trace(Uncached(), ids(1, CONTEXT)))
    yield "static", lower(trace(Cached(torch.float16, last_only=True), ids(1, 1), start))
    each = Cached(torch.bfloat16, per_token=True)
    yield "positions", lower(trace(each, piece, torch.arange(PIECE), most=PIECE))
    both = {"prefill": trace(Cached(), piece, start), "decode": trace(Cached(), ids(1, 1), start)}
    shared = MemoryPlanningPass(share_mutable_buffers=True)
    yield "two_methods", lower(both, memory_planning_pass=shared)
    parts = {
        "token_embedding": trace(Embedding(), piece, most=PIECE),
        "text_decoder": trace(Cached(), Embedding()(piece), start, most=PIECE),
    }
    yield "embedding", lower(parts)


if __name__ == "__main__":
    for name, program in models():
        (Path(sys.argv[1]) / f"llm_{name}.pte").write_bytes(program)
