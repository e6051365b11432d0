"""Export pretrained models as they come, with samples, for tune_trials.py. Downloads their weights.

usage: tune_models.py OUT_DIR [NAME...]   (needs torch, transformers, timm and scikit-learn)

It writes NAME.pt2, and eight samples in NAME/. Text is from Python's own manual; images are crops
of scikit-learn's two photographs (by danielbuechele and vultilion, CC BY 2.0); sounds are
synthetic hums, not speech.
"""

import sys
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import timm
import torch
import transformers
from sklearn.datasets import load_sample_images

SAMPLES = 8
RATE = 16_000
TOPICS = ["objects", "execmodel", "exceptions", "naming", "debugger", "assignment", "types"]
TOPICS += ["formatstrings"]


class Field(torch.nn.Module):
    """One field of a transformers model's result."""

    def __init__(self, model, field, **options):
        super().__init__()
        self.model, self.field, self.options = model, field, options

    def forward(self, first, mask=None):
        masks = {} if mask is None else {"attention_mask": mask}
        return getattr(self.model(first, **masks, **self.options), self.field)


def texts(name, tokens, masked=True):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    for topic in TOPICS:
        text = " ".join(topics[topic].replace("*", "").split())
        found = tokenizer(text, return_tensors="pt", truncation=True, max_length=tokens)
        yield (found.input_ids, found.attention_mask) if masked else (found.input_ids,)


def crops():
    random = np.random.default_rng(0)
    photographs = load_sample_images().images
    for index in range(SAMPLES):
        photograph, side = photographs[index // 2 % 2], random.integers(224, 427)
        top, left = (random.integers(size - side + 1) for size in photograph.shape[:2])
        crop = photograph[top : top + side, left : left + side] / 255
        crop = (crop - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        image = torch.tensor(crop, dtype=torch.float32).permute(2, 0, 1)[None].contiguous()
        yield (torch.nn.functional.interpolate(image, 224, mode="bilinear", antialias=True),)


def sounds(name):
    random = np.random.default_rng(0)
    features = transformers.AutoFeatureExtractor.from_pretrained(name)
    seconds = np.arange(20 * RATE) / RATE
    for _ in range(SAMPLES):
        pitch = random.uniform(90, 250) * (1 + 0.2 * np.sin(random.uniform(1, 5) * seconds))
        phase = 2 * np.pi * np.cumsum(pitch) / RATE
        voice = sum(random.uniform() / n * np.sin(n * phase) for n in range(1, 20))
        sound = voice * np.sin(random.uniform(4, 12) * seconds) ** 2 / 5
        sound += random.normal(0, 0.005, len(sound))
        yield (features(sound, sampling_rate=RATE, return_tensors="pt").input_features,)


def encoder(kind, name, samples):
    return Field(kind.from_pretrained(name), "last_hidden_state"), samples


def text_encoder(kind, name):
    return encoder(kind, name, texts(name, 128))


def next_token(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    return Field(model, "logits", use_cache=False, logits_to_keep=1), texts(name, 64, masked=False)


def listener(name):
    return Field(
        transformers.WhisperModel.from_pretrained(name).encoder, "last_hidden_state"
    ), sounds(name)


def classifier(name):
    return timm.create_model(name, pretrained=True), crops()


MODELS = {
    "minilm": lambda: text_encoder(
        transformers.AutoModel, "sentence-transformers/all-MiniLM-L6-v2"
    ),
    "distilgpt2": lambda: next_token("distilbert/distilgpt2"),
    "resnet50": lambda: classifier("resnet50.a1_in1k"),
    "t5": lambda: text_encoder(transformers.T5EncoderModel, "google-t5/t5-small"),
    "dinov2": lambda: encoder(transformers.AutoModel, "facebook/dinov2-small", crops()),
    "whisper": lambda: listener("openai/whisper-tiny"),
}


def export(folder, name):
    model, samples = MODELS[name]()
    (folder / name).mkdir(parents=True, exist_ok=True)
    for index, inputs in enumerate(samples):
        arrays = {f"input{position}": each.numpy() for position, each in enumerate(inputs)}
        np.savez(folder / name / f"{index}.npz", **arrays)
    torch.export.save(torch.export.export(model.eval(), inputs), folder / f"{name}.pt2")


if __name__ == "__main__":
    for chosen in sys.argv[2:] or MODELS:
        export(Path(sys.argv[1]), chosen)
