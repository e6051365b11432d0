"""Write a Llama or a GPT-2 as a float GGUF for llama.cpp, whose conda package has no converter.
Also save transformers' predictions for a text, as the reference for every .pte.

usage: llm_to_gguf.py MODEL_NAME TEXT WINDOWS OUT_DIR   (needs transformers and gguf)
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, PreTrainedModel

WINDOW = 512
#: By transformers' name for an architecture: llama.cpp's, and its name for the pre-tokenizer.
FAMILIES = {"llama": (gguf.MODEL_ARCH.LLAMA, "smollm"), "gpt2": (gguf.MODEL_ARCH.GPT2, "gpt-2")}


def tensors(model: PreTrainedModel) -> Iterator[tuple[str, torch.Tensor]]:
    config = model.config
    names = gguf.get_tensor_name_map(FAMILIES[config.model_type][0], config.num_hidden_layers)
    for name, weight in model.named_parameters():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates a head's two halves; llama.cpp rotates neighbouring pairs.
            halves = weight.view(-1, 2, config.head_dim // 2, weight.shape[1])
            weight = halves.transpose(1, 2).reshape(weight.shape)
        elif name.endswith(("c_attn.weight", "c_proj.weight", "c_fc.weight")):
            weight = weight.T
        yield names.get_name(name, try_suffixes=(".weight", ".bias")), weight.contiguous()


def write_gguf(model: PreTrainedModel, tokenizer: Tokenizer, path: Path) -> None:
    config = model.config
    architecture, pre_tokenizer = FAMILIES[config.model_type]
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_head_count(config.num_attention_heads)
    if config.model_type == "llama":
        writer.add_feed_forward_length(config.intermediate_size)
        writer.add_head_count_kv(config.num_key_value_heads)
        writer.add_layer_norm_rms_eps(config.rms_norm_eps)
        writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    else:
        writer.add_feed_forward_length(4 * config.hidden_size)
        writer.add_layer_norm_eps(config.layer_norm_epsilon)
    ids, special = range(config.vocab_size), tokenizer.get_added_tokens_decoder()
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([tokenizer.id_to_token(index) for index in ids])
    writer.add_token_types([kinds.CONTROL if index in special else kinds.NORMAL for index in ids])
    writer.add_token_merges([*map(" ".join, json.loads(tokenizer.to_str())["model"]["merges"])])
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
    for name, weight in tensors(model):
        writer.add_tensor(name, weight.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_reference(model: PreTrainedModel, ids: list[int], windows: int, path: Path) -> None:
    rows = torch.tensor(ids[: windows * WINDOW]).view(windows, WINDOW)
    predictions = [
        model(row[None, :-1], logits_to_keep=WINDOW // 2 - 1).logits[0].log_softmax(-1).half()
        for row in rows
    ]
    np.save(path, torch.stack(predictions).numpy())


def main(name: str, text: Path, windows: int, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    write_gguf(model, tokenizer, out / "F32.gguf")
    ids = tokenizer.encode(text.read_text("utf-8")).ids
    write_reference(model, ids, windows, out / "reference.npy")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
