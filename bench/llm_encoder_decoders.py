"""Export T5 and Whisper with optimum-executorch, and print the replies that PyTorch gives.

usage: llm_encoder_decoders.py OUT_DIR [SPEECH.wav]   (needs optimum-executorch; 16 kHz, mono)

`etprof llm` should give the same tokens for the commands that this prints.
"""

import sys
import wave
from pathlib import Path

import numpy as np
import torch
from optimum.exporters.executorch import integrations
from optimum.exporters.executorch.recipes.xnnpack import export_to_executorch_with_xnnpack
from optimum.exporters.executorch.tasks.asr import load_seq2seq_speech_model
from optimum.exporters.executorch.tasks.seq2seq_lm import load_seq2seq_lm_model
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoModelForSpeechSeq2Seq,
    AutoProcessor,
    DynamicCache,
    EncoderDecoderCache,
)

T5, WHISPER = "google-t5/t5-small", "openai/whisper-tiny"
PROMPT = "translate English to German: The house is wonderful."


def greedy(model, **inputs):
    """Without `generate`, which also suppresses and forces tokens."""
    ids = [model.config.decoder_start_token_id]
    while len(ids) <= 64 and ids[-1] != model.config.eos_token_id:
        ids.append(
            int(model(decoder_input_ids=torch.tensor([ids]), **inputs).logits[0, -1].argmax())
        )
    return ids[1:]


def export(name, load, folder):
    """optimum's own entry point imports every backend's packages, so this calls its parts."""
    (program,) = export_to_executorch_with_xnnpack(load(name, max_seq_len=256)).values()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.pte").write_bytes(program.buffer)
    processor = AutoProcessor.from_pretrained(name)
    processor.save_pretrained(folder)
    return processor


class T5Decoder(integrations.Seq2SeqLMDecoderExportableModuleWithStaticCache):
    """optimum-executorch 1.1.0 fixes the length of cross-attention, and fails to export T5."""

    def forward(self, decoder_input_ids, encoder_hidden_states, cache_position):
        outputs = self.decoder(
            input_ids=decoder_input_ids,
            encoder_hidden_states=encoder_hidden_states,
            past_key_values=EncoderDecoderCache(self.self_attention_cache, DynamicCache()),
            use_cache=True,
            cache_position=cache_position,
        )
        return self.proj_out(outputs[0])


def t5(folder):
    integrations.Seq2SeqLMDecoderExportableModuleWithStaticCache = T5Decoder
    tokenizer = export(T5, load_seq2seq_lm_model, folder)
    ids = tokenizer(PROMPT, return_tensors="pt").input_ids
    print(f'etprof llm {folder}/model.pte --tokenizer {folder} --prompt "{PROMPT}"')
    print(greedy(AutoModelForSeq2SeqLM.from_pretrained(T5), input_ids=ids), flush=True)


def whisper(folder, speech):
    processor = export(WHISPER, load_seq2seq_speech_model, folder)
    with wave.open(speech) as file:
        sound = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
    features = processor(sound, sampling_rate=16000, return_tensors="pt").input_features
    np.savez(folder / "speech.npz", input0=features.numpy())
    print(f"etprof llm {folder}/model.pte --tokenizer {folder} --inputs {folder}/speech.npz")
    print(
        greedy(AutoModelForSpeechSeq2Seq.from_pretrained(WHISPER), input_features=features),
        flush=True,
    )


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    if len(sys.argv) > 2:
        whisper(Path(sys.argv[1], "whisper"), sys.argv[2])
    t5(Path(sys.argv[1], "t5"))
