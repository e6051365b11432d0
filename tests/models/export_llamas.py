"""Export the tiny Llamas with ExecuTorch's own LLM exporter.

usage: export_llamas.py OUT_DIR [NAME...]   (needs torch and executorch, with flatc on PATH)

NAME.json holds a prompt and the greedy reply that ExecuTorch's own runtime gives to it.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from executorch.examples.models.llama.export_llama_lib import export_llama
from executorch.examples.models.llama.llama_transformer import construct_transformer
from executorch.examples.models.llama.model_args import ModelArgs
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401 (the llama:: kernels)
from executorch.extension.llm.export.config.llm_config import LlmConfig, ModelType
from executorch.kernels import quantized  # noqa: F401 (the quantised embedding)
from executorch.runtime import Runtime
from export_explain import keep_only_json

SIZES = {
    "dim": 32,
    "hidden_dim": 64,
    "n_layers": 2,
    "n_heads": 4,
    "n_kv_heads": 2,
    "vocab_size": 96,
}
ONE_LAYER = SIZES | {"n_layers": 1}
#: The prompt is longer than one call takes.
TOKENS_A_CALL, PROMPT, REPLY = 32, 45, 16
#: Each model's options beyond the common ones.
MODELS = {
    "llama_plain": {},
    "llama_custom": {"fused": True},
    # With one layer: no fault of the findings for LLMs, and one token a call.
    "llama_quantised": {"sizes": ONE_LAYER, "fused": True, "quantised": True, "context": 64},
    "llama_static": {"sizes": ONE_LAYER, "dynamic": False, "context": 64},
}


def export(stem, sizes=SIZES, context=512, fused=False, quantised=False, dynamic=True):
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "params.json").write_text(json.dumps(sizes))
        torch.save(random_weights(sizes), folder / "weights.pth")
        config = LlmConfig()
        config.base.model_class = ModelType.stories110m
        config.base.params = str(folder / "params.json")
        config.base.checkpoint = str(folder / "weights.pth")
        config.model.use_kv_cache, config.model.use_sdpa_with_kv_cache = True, fused
        config.model.enable_dynamic_shape = dynamic
        if quantised:
            config.quantization.qmode, config.quantization.group_size = "8da4w", 32
            config.quantization.embedding_quantize = "8,0"
        config.backend.xnnpack.enabled = config.backend.xnnpack.extended_ops = True
        config.export.max_seq_length, config.export.max_context_length = TOKENS_A_CALL, context
        config.export.output_name = str(folder / "model.pte")
        config.debug.generate_etrecord = True
        export_llama(config)
        for made, suffix in ("model.pte", ".pte"), ("etrecord.bin", ".etrecord"):
            stem.with_suffix(suffix).write_bytes((folder / made).read_bytes())
    keep_only_json(stem.with_suffix(".etrecord"))


def random_weights(sizes):
    """Large enough that the greedy reply depends on the prompt and has no near ties."""
    torch.manual_seed(0)
    parameters = construct_transformer(ModelArgs(**sizes)).named_parameters()
    return {
        name: torch.randn_like(weight) / 4 if weight.dim() == 2 else torch.ones_like(weight)
        for name, weight in parameters
    }


def write_reply(stem):
    forward = Runtime.get().load_program(stem.with_suffix(".pte")).load_method("forward")
    ids = torch.randint(SIZES["vocab_size"], (PROMPT,)).tolist()
    for position in range(PROMPT + REPLY - 1):
        (logits,) = forward.execute([torch.tensor([[ids[position]]]), torch.tensor([position])])
        if position == len(ids) - 1:
            ids.append(int(logits.argmax()))
    answer = {"prompt": ids[:PROMPT], "reply": ids[PROMPT:]}
    stem.with_suffix(".json").write_text(json.dumps(answer) + "\n")


if __name__ == "__main__":
    for name in sys.argv[2:] or MODELS:
        export(Path(sys.argv[1]) / name, **MODELS[name])
        if "sizes" not in MODELS[name]:
            write_reply(Path(sys.argv[1]) / name)
