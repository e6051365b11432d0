"""Export SmolLM2-135M-Instruct with ExecuTorch's `export_llm`: 4-bit weights, an 8-bit embedding,
fused attention and a context of 2,048. Downloads its weights, and takes many minutes of one core.

usage: export_smollm2.py OUT_DIR   (needs torch, executorch and transformers)
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"

#: From the names that transformers uses to those that `export_llm` reads.
NAMES = {
    "model.": "",
    "embed_tokens": "tok_embeddings",
    "self_attn.q_proj": "attention.wq",
    "self_attn.k_proj": "attention.wk",
    "self_attn.v_proj": "attention.wv",
    "self_attn.o_proj": "attention.wo",
    "mlp.gate_proj": "feed_forward.w1",
    "mlp.down_proj": "feed_forward.w2",
    "mlp.up_proj": "feed_forward.w3",
    "input_layernorm": "attention_norm",
    "post_attention_layernorm": "ffn_norm",
}


def convert_weights(head_size: int) -> dict[str, torch.Tensor]:
    weights = {}
    for name, weight in load_file(hf_hub_download(REPOSITORY, "model.safetensors")).items():
        for theirs, ours in NAMES.items():
            name = name.replace(theirs, ours)
        if name.endswith((".wq.weight", ".wk.weight")):
            # transformers rotates a head's two halves; ExecuTorch rotates neighbouring pairs.
            halves = weight.view(-1, 2, head_size // 2, weight.shape[1])
            weight = halves.transpose(1, 2).reshape(weight.shape)
        weights[name] = weight.float()
    return weights | {"output.weight": weights["tok_embeddings.weight"]}


def export(out: Path, scratch: Path) -> None:
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_bytes())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    torch.save(convert_weights(head_size), scratch / "weights.pth")
    parameters = {
        "dim": config["hidden_size"],
        "hidden_dim": config["intermediate_size"],
        "n_heads": config["num_attention_heads"],
        "n_kv_heads": config["num_key_value_heads"],
        "n_layers": config["num_hidden_layers"],
        "norm_eps": config["rms_norm_eps"],
        "rope_theta": config["rope_theta"],
        "vocab_size": config["vocab_size"],
    }
    (scratch / "parameters.json").write_text(json.dumps(parameters))
    tokens = {"get_bos_id": config["bos_token_id"], "get_eos_ids": [config["eos_token_id"]]}
    settings = {
        "base.model_class": "smollm2",
        "base.checkpoint": "weights.pth",
        "base.params": "parameters.json",
        "base.metadata": f"'{json.dumps(tokens)}'",
        "model.use_kv_cache": True,
        "model.use_sdpa_with_kv_cache": True,
        "quantization.qmode": "8da4w",
        "quantization.group_size": 32,
        "quantization.embedding_quantize": "'8,0'",
        "backend.xnnpack.enabled": True,
        "backend.xnnpack.extended_ops": True,
        "export.max_seq_length": 128,
        "export.max_context_length": 2048,
        "export.output_name": "model.pte",
    }
    command = [sys.executable, "-m", "executorch.extension.llm.export.export_llm"]
    command += [f"{name}={value}" for name, value in settings.items()]
    subprocess.run(command, cwd=scratch, check=True)
    shutil.move(scratch / "model.pte", out / "smollm2.pte")
    shutil.copyfile(hf_hub_download(REPOSITORY, "tokenizer.json"), out / "tokenizer.json")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as temporary:
        export(folder, Path(temporary))
