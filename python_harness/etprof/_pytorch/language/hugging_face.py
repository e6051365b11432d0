"""A model from Hugging Face, as optimum-executorch exports it. None of its own code is run."""

import json
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError
from optimum.exporters.executorch.integrations import CausalLMExportableModule
from torch import Tensor
from torch.export import ExportedProgram
from transformers import (
    CONFIG_MAPPING,
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    GenerationConfig,
)

from etprof._base.errors import EtprofError
from etprof._pytorch.language.network import Window

#: Neither code nor pickles, which can hold code.
_FILES = ("*.json", "model*.safetensors", "tokenizer.model", "*.jinja")
_DEFAULT_CONTEXT = 2048
#: As in export_llm. A longer prompt is given in pieces, and the planned memory stays small.
_TOKENS_PER_CALL = 128


def download(name: str) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=list(_FILES), ignore_patterns="*/*"))
    except (HFValidationError, OSError) as error:
        cause = str(error).strip().splitlines()[0]
        raise EtprofError(
            f"{name}: no such file or folder, and Hugging Face gave no model of that name "
            f"({cause}). Check the name; for a gated model, run `hf auth login` first."
        ) from None


def read_config(folder: Path, context: int | None) -> tuple[Any, int]:
    """The model's configuration, and the context to export it with."""
    try:
        settings = json.loads((folder / "config.json").read_bytes())
        kind = str(settings["model_type"])
    except (OSError, ValueError, KeyError, TypeError):
        raise EtprofError(
            f"{folder}: has no config.json that names a model_type. Give the folder that "
            "transformers' save_pretrained wrote."
        ) from None
    if kind not in CONFIG_MAPPING:
        raise EtprofError(
            f"{folder}: transformers does not know the architecture {kind!r}, and etprof never "
            "runs a model's own code. Export it with export_llm, and give the .pt2."
        )
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING or config.is_encoder_decoder:
        raise EtprofError(f"{folder}: {kind} is not a decoder-only language model. Give one.")
    if "quantization_config" in settings:
        raise EtprofError(f"{folder}: it is already quantised. Give the float model.")
    if not any(folder.glob("model*.safetensors")):
        raise EtprofError(
            f"{folder}: has no model.safetensors, and other formats can hold code. Save it again "
            "with transformers' save_pretrained."
        )
    longest = getattr(config, "max_position_embeddings", None)
    if context and longest and context > longest:
        raise EtprofError(f"--context {context}: this model takes at most {longest:,} tokens.")
    return config, context or min(longest or _DEFAULT_CONTEXT, _DEFAULT_CONTEXT)


def export(folder: Path, context: int, trial: Window) -> tuple[ExportedProgram, Tensor]:
    """The export, and transformers' own logits after `trial`, to check it with."""
    config, _ = read_config(folder, context)
    config.use_cache = True
    model, loading = AutoModelForCausalLM.from_pretrained(
        folder,
        config=config,
        dtype=torch.float32,
        attn_implementation="eager",
        trust_remote_code=False,
        use_safetensors=True,
        output_loading_info=True,
    )
    if missing := sorted(loading["missing_keys"]):
        raise EtprofError(
            f"{folder}: its weights lack {missing[0]}, which would be filled with random numbers. "
            "Give a model that was saved with its language-modelling head."
        )
    with torch.no_grad():
        expected = model(torch.tensor([trial]), use_cache=False).logits[0, -1]
    model.generation_config = GenerationConfig(
        use_cache=True,
        cache_implementation="static",
        max_length=context,
        cache_config={"batch_size": 1, "max_cache_len": context},
    )
    for module in model.modules():
        if hasattr(module, "is_causal"):
            module.register_forward_pre_hook(_give_positions, with_kwargs=True)
    # The exporter allows one token less in a call than it is given here.
    most = min(_TOKENS_PER_CALL + 1, context)
    exporter = CausalLMExportableModule(model, most, use_custom_kv_cache=True, use_custom_sdpa=True)
    return exporter.export()["model"], expected


def _give_positions(
    attention: torch.nn.Module, args: Any, kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """The fused attention needs them, and older architectures such as GPT-2 do not pass them on."""
    if kwargs.get("position_ids") is None:
        kwargs = kwargs | {"position_ids": kwargs["cache_position"].unsqueeze(0)}
    return args, kwargs
