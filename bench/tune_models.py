"""Export pretrained models as they come, with real inputs, for tune_peers.py and tune_trials.py.

usage: tune_models.py DIR [NAME...]   (needs torch, transformers, timm, scikit-image, scikit-learn)

For each model it writes NAME/model.pt2, the samples that tools may fit to in NAME/samples, and
others in NAME/unseen, with the float model's outputs. A model that is already there is skipped.

Texts are passages of Python's own manual. Images are crops of the photographs that come with
scikit-image and scikit-learn, whose documentation credits them. No topic or photograph is in both
folders.
"""

import sys
from itertools import islice
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import torch

SAMPLES, UNSEEN = 16, 64
PHOTOGRAPHS = {
    "samples": ["astronaut.png", "china.jpg", "coffee.png", "camera.png", "ihc.png"],
    "unseen": ["chelsea.png", "flower.jpg", "rocket.jpg", "motorcycle_left.png", "coins.png"],
}


class Field(torch.nn.Module):
    """One field of a transformers model's result."""

    def __init__(self, model, field, **options):
        super().__init__()
        self.model, self.field, self.options = model, field, options

    def forward(self, first, mask=None):
        masks = {} if mask is None else {"attention_mask": mask}
        return getattr(self.model(first, **masks, **self.options), self.field)


def texts(name, tokens, masked=True):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)

    def passages(folder):
        long = [text.replace("*", "").split() for _, text in sorted(topics.items())]
        long = [words for words in long if len(words) > 3 * tokens][folder == "unseen" :: 2]
        for start in range(0, 20 * tokens, tokens):
            for words in long:
                if len(passage := words[start : start + tokens]) == tokens:
                    found = tokenizer(
                        " ".join(passage), return_tensors="pt", truncation=True, max_length=tokens
                    )
                    yield (found.input_ids, found.attention_mask) if masked else (found.input_ids,)

    return passages


def crops(folder):
    import skimage
    import sklearn
    from PIL import Image

    places = Path(skimage.__file__).parent / "data", Path(sklearn.__file__).parent / "datasets"
    files = [file for name in PHOTOGRAPHS[folder] for each in places for file in each.rglob(name)]
    photographs = [np.asarray(Image.open(file).convert("RGB")) for file in files]
    random = np.random.default_rng(0)
    while True:
        for photograph in photographs:
            side = random.integers(224, min(photograph.shape[:2]))
            top, left = (random.integers(size - side + 1) for size in photograph.shape[:2])
            crop = photograph[top : top + side, left : left + side] / 255
            crop = (crop - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
            image = torch.tensor(crop, dtype=torch.float32).permute(2, 0, 1)[None].contiguous()
            yield (torch.nn.functional.interpolate(image, 224, mode="bilinear", antialias=True),)


def transformer(kind, name, field, **options):
    import transformers

    return Field(getattr(transformers, kind).from_pretrained(name), field, **options)


def text_model(kind, name, field="last_hidden_state"):
    return transformer(kind, name, field), texts(name, 128)


def next_token(name):
    options = {"use_cache": False, "logits_to_keep": 1}
    model = transformer("AutoModelForCausalLM", name, "logits", **options)
    return model, texts(name, 64, masked=False)


def classifier(name):
    import timm

    return timm.create_model(name, pretrained=True), crops


MODELS = {
    "distilbert": lambda: text_model(
        "AutoModelForSequenceClassification",
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        "logits",
    ),
    "resnet18": lambda: classifier("resnet18.a1_in1k"),
    "minilm": lambda: text_model("AutoModel", "sentence-transformers/all-MiniLM-L6-v2"),
    "resnet50": lambda: classifier("resnet50.a1_in1k"),
    "distilgpt2": lambda: next_token("distilbert/distilgpt2"),
    "mobilenetv2": lambda: classifier("mobilenetv2_100.ra_in1k"),
    "efficientnet": lambda: classifier("efficientnet_b0.ra_in1k"),
    "t5": lambda: text_model("T5EncoderModel", "google-t5/t5-small"),
    "dinov2": lambda: (transformer("AutoModel", "facebook/dinov2-small", "pooler_output"), crops),
}


@torch.no_grad()
def export(folder, name):
    model, inputs_for = MODELS[name]()
    model.eval()
    for part, count in ("samples", SAMPLES), ("unseen", UNSEEN):
        (folder / part).mkdir(parents=True, exist_ok=True)
        for index, inputs in enumerate(islice(inputs_for(part), count)):
            arrays = {f"input{position}": each.numpy() for position, each in enumerate(inputs)}
            if part == "unseen":
                arrays["output0"] = model(*inputs).numpy()
            np.savez(folder / part / f"{index:02}.npz", **arrays)
    # The older exporter is far quicker, but lacks an operator that GPT-2's mask needs.
    options = {"dynamo": False, "opset_version": 17}
    if name == "distilgpt2":
        options = {"dynamo": True, "external_data": False}
    torch.onnx.export(model, inputs, folder / "float.onnx", **options)
    torch.export.save(torch.export.export(model, inputs), folder / "model.pt2")


if __name__ == "__main__":
    for chosen in sys.argv[2:] or MODELS:
        if not Path(sys.argv[1], chosen, "model.pt2").exists():
            export(Path(sys.argv[1], chosen), chosen)
