"""A language model's tuning, as a document or as JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from etprof._base.units import percent, plural, size, token_rate
from etprof._commands.tune.language.passages import CALIBRATION_WINDOWS, WINDOW_TOKENS
from etprof._commands.tune.language.results import LanguageTuning, Lowered
from etprof._document import formats, llm_quality
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Figure,
    Figures,
    Note,
    Paragraph,
    Table,
    TableRow,
    Verdict,
)
from etprof._pytorch.language.formats import Layer

JSON_VERSION = 1

_COLUMNS = [Column("Layers", text=True), Column("At 8 bits"), Column("At 4 bits"), Column("Size")]


def render(tuning: LanguageTuning, form: str) -> bytes:
    if form == "json":
        return formats.json_bytes(_json(tuning))
    order = tuning.order
    blocks: list[Block] = [
        _verdict(tuning),
        *llm_quality.comparison_blocks(tuning.score),
        Figures(list(_speed(tuning))),
        Table(_COLUMNS, list(_rows(tuning.lowered))),
        *map(Note, _notes(tuning)),
        Paragraph(f"Wrote {order.model} and {tuning.tokenizer}, for ExecuTorch's LlmModule."),
    ]
    return formats.render(Document(f"Tuning of {order.model.name}", blocks), form)


def _verdict(tuning: LanguageTuning) -> Verdict:
    answer = (
        f"{tuning.order.model.name} takes {size(tuning.lowered.size_bytes)}, and picks the float "
        f"model's next token {percent(tuning.divergence.top1)} of the time."
    )
    if failures := tuning.failures:
        return Verdict(f"{tuning.order.model.name} FAILS its checks.", "bad", [*failures, answer])
    details = [
        f"It was measured on {tuning.device}, on a held-out part of {tuning.order.text.name}.",
        f"ExecuTorch's own runner loads it and generates. It holds {tuning.context:,} tokens.",
    ]
    return Verdict(answer, "good" if tuning.order.thresholds else "", details)


def _speed(tuning: LanguageTuning) -> Iterator[Figure]:
    speed = tuning.speed
    prefill, decode = _rates(tuning)
    threads = plural(speed.threads, "thread")
    prompt = plural(len(speed.request.prompt), "token")
    yield Figure("Prefill", token_rate(prefill), f"{prompt}, {threads}")
    if decode is not None:
        yield Figure("Decode", token_rate(decode), threads)


def _rates(tuning: LanguageTuning) -> tuple[float, float | None]:
    decode = tuning.speed.decode_tokens_per_s
    prefill = float(np.median(tuning.speed.prefill_tokens_per_s))
    return prefill, None if decode is None else float(np.median(decode))


def _rows(lowered: Lowered) -> Iterator[TableRow]:
    """One for each kind of layer, with those of all blocks together."""
    kinds: dict[str, list[Layer]] = defaultdict(list)
    for layer in lowered.layers:
        shared = " (also the output layer)" if layer.is_table and layer.is_linear else ""
        kinds[re.sub(r"\.\d+\.", ".*.", layer.name) + shared].append(layer)
    for name, layers in kinds.items():
        bits = [lowered.bits[layer.name] for layer in layers]
        total = sum(map(Layer.size, layers, bits))
        counts = (Cell(str(bits.count(n)), bits.count(n)) for n in (8, 4))
        yield TableRow([name, *counts, Cell(size(total), total, bar=total / lowered.size_bytes)])


def _notes(tuning: LanguageTuning) -> Iterator[str]:
    if 4 not in tuning.lowered.bits.values() and tuning.order.max_size is None:
        yield "Every layer has 8 bits. With --max-size, those that lose least by it get 4."
    enough = CALIBRATION_WINDOWS * WINDOW_TOKENS
    if tuning.calibration_tokens < enough // 4:
        yield (
            f"It was calibrated on only {plural(tuning.calibration_tokens, 'token')}. A longer "
            "text gives a better model."
        )


def _json(tuning: LanguageTuning) -> dict[str, object]:
    order, lowered = tuning.order, tuning.lowered
    prefill, decode = _rates(tuning)
    return {
        "version": JSON_VERSION,
        "source": str(order.source),
        "passed": not tuning.failures,
        "failures": tuning.failures,
        "size_bytes": lowered.size_bytes,
        "max_size_bytes": order.max_size,
        "context": tuning.context,
        "quality": llm_quality.as_json(tuning.score),
        "simulated_kl": lowered.simulated_kl,
        "calibration_tokens": tuning.calibration_tokens,
        "device": tuning.device,
        "threads": tuning.speed.threads,
        "prefill_tokens_per_s": prefill,
        "decode_tokens_per_s": decode,
        "layers": [
            {
                "name": layer.name,
                "bits": lowered.bits[layer.name],
                "size_bytes": layer.size(lowered.bits[layer.name]),
                "kl_at_4_bits": lowered.harms.get(layer.name) if layer.allows_4_bits else None,
            }
            for layer in lowered.layers
        ],
        "files": {"model": str(order.model), "tokenizer": str(tuning.tokenizer)},
        "notes": list(_notes(tuning)),
    }
