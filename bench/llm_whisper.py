"""Export Whisper with optimum-executorch, and print the tokens that PyTorch gives for a sound.

usage: llm_whisper.py OUT_DIR SPEECH.wav   (needs optimum-executorch; 16 kHz, 16 bits, mono)

The `etprof llm` command that this prints should give the same tokens.
"""

import sys
import wave
from pathlib import Path

import numpy as np
import torch

# optimum's own entry point imports every backend's packages, so this calls its parts.
from optimum.exporters.executorch.recipes.xnnpack import export_to_executorch_with_xnnpack
from optimum.exporters.executorch.tasks.asr import load_seq2seq_speech_model
from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

NAME = "openai/whisper-tiny"


def greedy(features):
    """Without `generate`, which also suppresses and forces tokens."""
    model = AutoModelForSpeechSeq2Seq.from_pretrained(NAME)
    ids = [model.config.decoder_start_token_id]
    while len(ids) <= 64 and ids[-1] != model.config.eos_token_id:
        logits = model(input_features=features, decoder_input_ids=torch.tensor([ids])).logits
        ids.append(int(logits[0, -1].argmax()))
    return ids[1:]


def main(folder, speech):
    (program,) = export_to_executorch_with_xnnpack(
        load_seq2seq_speech_model(NAME, max_seq_len=256)
    ).values()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.pte").write_bytes(program.buffer)
    processor = AutoProcessor.from_pretrained(NAME)
    processor.save_pretrained(folder)
    with wave.open(speech) as file:
        sound = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
    features = processor(sound, sampling_rate=16000, return_tensors="pt").input_features
    np.savez(folder / "speech.npz", input0=features.numpy())
    print(f"etprof llm {folder}/model.pte --tokenizer {folder} --inputs {folder}/speech.npz")
    print(greedy(features))


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    main(Path(sys.argv[1]), sys.argv[2])
