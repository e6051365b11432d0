"""The toy language models of tests/models/export_llm_forms.py, with tokenizers and texts."""

import json
import random
import shutil
from pathlib import Path

import numpy as np

from support.in_process import run_etprof
from support.paths import MODELS

TOY = MODELS / "llm_positions.pte"
QUICK = ["--runtime", "native", "--device", "host", "-r", 2]
#: They all follow one rule, with a context of 32.
FORMS = [
    *("uncached", "uncached_static", "uncached_last", "static", "wide", "positions"),
    *("two_methods", "kv_forward", "embedding"),
]


def llm_json(*arguments):
    result = run_etprof("llm", *arguments, "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def toy_reply(prompt, count, encoded=0):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append((encoded + sum((n + 1) * (t + 1) for n, t in enumerate(tokens))) % 23)
    return tuple(tokens[len(prompt) :])


def toy_log_probabilities(window):
    """A row for each token but the last."""
    best = np.array([toy_reply(window[:end], 1) for end in range(1, len(window))])
    logits = -np.abs(np.arange(23) - best)
    return logits - np.log(np.exp(logits).sum(1, keepdims=True))


def write_tokenizer(size=23, special=(), folder=Path(), **settings):
    """Its words are w0, w1 and so on. It has a byte-order mark, and would cut a text short."""
    words = {f"w{n}": n for n in range(size + 1)}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    content = {
        "model": {"type": "WordLevel", "vocab": words, "unk_token": f"w{size}"},
        "pre_tokenizer": {"type": "Whitespace"},
        "truncation": {"max_length": 2, "stride": 0, "strategy": "LongestFirst"},
        "added_tokens": [{"id": n, "content": f"w{n}", "special": True, **flags} for n in special],
    }
    (folder / "tokenizer.json").write_text(json.dumps(content), encoding="utf-8-sig")
    if settings:
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder / "tokenizer.json"


def as_words(ids):
    return " ".join(f"w{id}" for id in ids)


def write_text(count, vocabulary=23, path=Path("text.txt")):
    """Returns its ids."""
    ids = random.Random(count).choices(range(vocabulary), k=count)
    path.write_text(as_words(ids))
    return ids


def write_files_of_the_manual(monkeypatch):
    """Two exports of one tiny Llama. Its tokenizer knows no English, which is all one id to it."""
    for name, export in ("model", "custom"), ("small", "custom"), ("float", "plain"):
        shutil.copy(MODELS / f"llama_{export}.pte", f"{name}.pte")
    write_tokenizer(95)
    write_text(600, 95, Path("article.txt"))
    monkeypatch.setattr("etprof._measure.comparing.compare.HOST_TIME_LIMIT_S", 0)
