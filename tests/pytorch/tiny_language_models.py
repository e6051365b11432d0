"""Tiny language models for the tests of `tune --text`, and a text for them.

usage: tiny_language_models.py FOLDER

The weights are random, but large enough that the predictions depend strongly on every layer.
"""

import json
import os
import random
import sys
from contextlib import suppress
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoModelForCausalLM, GPT2Config, LlamaConfig

VOCABULARY, CONTEXT = 384, 64
END = "<|endoftext|>"


def write_text(path: Path) -> None:
    draw = random.Random(0)
    words = ["".join(draw.choices("etaoinshr", k=draw.randint(2, 5))) for _ in range(200)]
    path.write_text("".join(" ".join(draw.choices(words, k=12)) + "\n" for _ in range(120)))


def write_tokenizer(text: Path, folder: Path) -> None:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=[END], initial_alphabet=alphabet
    )
    tokenizer.train([str(text)], trainer)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"bos_token": END, "eos_token": END}))


def transformers_model(kind: str) -> torch.nn.Module:
    """Both tie their embedding to their output layer."""
    shared = {"vocab_size": VOCABULARY, "initializer_range": 0.15}
    shared |= {"bos_token_id": 0, "eos_token_id": 0, "tie_word_embeddings": True}
    if kind == "gpt2":
        config = GPT2Config(n_embd=64, n_layer=1, n_head=2, n_positions=CONTEXT, **shared)
    else:
        config = LlamaConfig(
            hidden_size=64,
            intermediate_size=128,
            num_hidden_layers=1,
            num_attention_heads=4,
            num_key_value_heads=2,
            max_position_embeddings=CONTEXT,
            **shared,
        )
    return AutoModelForCausalLM.from_config(config)


def write_export(folder: Path) -> None:
    """llama3.pt2, from export_llm. Its embedding and its output layer are equal."""
    from executorch.examples.models.llama.export_llama_lib import export_llama
    from executorch.examples.models.llama.llama_transformer import construct_transformer
    from executorch.examples.models.llama.model_args import ModelArgs
    from executorch.extension.llm.export.config.llm_config import LlmConfig

    # A width of 80 is not a multiple of 32, so the last layer of the block cannot have 4 bits.
    sizes = {"dim": 64, "hidden_dim": 80, "n_heads": 4, "n_kv_heads": 2, "n_layers": 1}
    sizes["vocab_size"] = VOCABULARY
    weights = {
        name: torch.randn(weight.shape) * 0.15 if weight.dim() == 2 else weight.detach()
        for name, weight in construct_transformer(ModelArgs(**sizes)).named_parameters()
    }
    os.chdir(folder)
    torch.save(weights | {"output.weight": weights["tok_embeddings.weight"].clone()}, "weights.pth")
    Path("sizes.json").write_text(json.dumps(sizes))
    config = LlmConfig()
    config.base.checkpoint, config.base.params = "weights.pth", "sizes.json"
    config.model.use_kv_cache = config.model.use_sdpa_with_kv_cache = True
    config.export.max_seq_length, config.export.max_context_length = 16, CONTEXT
    config.export.export_only = True
    with suppress(SystemExit):
        export_llama(config)


if __name__ == "__main__":
    torch.manual_seed(0)
    out = Path(sys.argv[1]).resolve()
    write_text(out / "text.txt")
    for kind in ("llama", "gpt2"):
        transformers_model(kind).save_pretrained(out / kind)
        write_tokenizer(out / "text.txt", out / kind)
    write_export(out)
