"""Export one toy language model in each of the forms that ExecuTorch's LLM programs have.

usage: export_llm_forms.py OUT_DIR [NAME...]   (needs torch and executorch)

The next token is the sum of (position + 1) * (token + 1) over all tokens so far, modulo 23. So a
token that is lost, repeated or misplaced changes the reply. All logits are negative.
"""

import sys
from pathlib import Path

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

VOCABULARY, CONTEXT, PIECE = 23, 32, 4


def logits(terms, places, dtype):
    """`terms` is by position; each of `places` sees itself and those before it."""
    seen = torch.arange(terms.shape[0]).unsqueeze(0) <= places.unsqueeze(1)
    chosen = (terms * seen.float()).sum(1, keepdim=True) % VOCABULARY
    return (-1 - (torch.arange(VOCABULARY) - chosen).abs()).unsqueeze(0).to(dtype)


class Uncached(torch.nn.Module):
    def __init__(self, last_only=False):
        super().__init__()
        self.last_only = last_only

    def forward(self, tokens):
        places = torch.arange(tokens.shape[1])
        found = logits(((places + 1) * (tokens[0] + 1)).float(), places, torch.float32)
        return found[:, -1] if self.last_only else found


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


class Recurrent(torch.nn.Module):
    """Its state is a running sum, which a return to position 0 does not clear."""

    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(1))

    def forward(self, tokens, position):
        self.total.add_(((position + 1) * (tokens[0] + 1)).float())
        return logits(self.total, ids(1), torch.float32)


class Decoder(Cached):
    """It adds the sum of the encoder's result to the toy's rule."""

    def forward(self, tokens, encoded, position):
        self.terms[position] = ((position + 1) * (tokens[0] + 1)).float()
        terms = torch.cat([encoded.sum().reshape(1), self.terms])
        return logits(terms, position + 1, torch.float32)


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


def lower(methods, constants=None, **config):
    constants = {"get_max_context_len": CONTEXT, "get_eos_ids": [0], **(constants or {})}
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
    yield "uncached_last", lower(trace(Uncached(last_only=True), piece, most=CONTEXT))
    yield "wide", lower(trace(Cached(), piece, start))
    cleared = [InitializedMutableBufferPass(["total"])]
    yield "recurrent", lower(trace(Recurrent(), ids(1, 1), start), passes=cleared)
    named = {"prefill_forward": both["prefill"], "kv_forward": both["decode"]}
    shared = MemoryPlanningPass(share_mutable_buffers=True)
    yield "kv_forward", lower(named, memory_planning_pass=shared)
    yield "outside_cache", lower({"kv_forward": trace(Decoder(), ids(1, 1), torch.ones(8), start)})
    for name, source, most in ("text", piece, 8), ("speech", torch.ones(1, PIECE), None):
        halves = {
            "encoder": trace(Embedding(), source, most=most),
            "text_decoder": trace(Decoder(), ids(1, 1), Embedding()(source), start, most=most),
        }
        yield f"{name}_encoder", lower(halves, {"decoder_start_token_id": 5})


if __name__ == "__main__":
    for name, program in models():
        if name in (sys.argv[2:] or [name]):
            (Path(sys.argv[1]) / f"llm_{name}.pte").write_bytes(program)
