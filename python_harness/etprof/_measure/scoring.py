"""Scoring a text with a language model, on the device. Only a few numbers a token come back."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from shutil import rmtree
from typing import Protocol

import numpy as np

from etprof._analysis.llm_quality import TextScore, TextTotals
from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._devices.interface import Device, JobError
from etprof._measure import steps
from etprof._measure.arrays import Array
from etprof._measure.language_model import LanguageModel
from etprof._measure.launcher import Launcher, Process
from etprof._measure.plan import DEFAULT_TIMEOUT_S
from etprof._measure.requests import check_ids
from etprof._measure.script import Reply
from etprof._measure.text import TextWindows
from etprof._measure.tokenizer import Tokenizer
from etprof._model.tensors import DTYPES

#: The most logits to ask of a model at once. They must fit in an Android app's heap.
_LOGITS_BYTES = 32 << 20
#: A process gets about this much work, so that progress shows and only a hang times out.
_PROCESS_S = 30.0
_MOST_TOKENS_A_PROCESS = 1 << 17
_MOST_WINDOWS_A_PROCESS = 500
#: Models pad their vocabulary by a few percent. A tokenizer with less than this share is another's.
_LEAST_COVERAGE = 0.9


class Windows(Protocol):
    """Such as a list, or TextWindows. Each window has at least two ids."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Sequence[int]]: ...


def read_text(
    path: Path, tokenizer: Tokenizer, models: Sequence[LanguageModel], length: int | None = None
) -> TextWindows:
    """Windows that fit all these models. Without `length`, they are as long as they can be."""
    if len({model.llm.vocabulary for model in models}) > 1:
        sizes = " and ".join(f"{model.model} has {model.llm.vocabulary:,}" for model in models)
        raise EtprofError(
            f"{sizes} tokens in its vocabulary, so their predictions cannot be compared. Leave the "
            "text out, or measure each one's perplexity with `etprof llm`."
        )
    limits = {limit: model for model in models if (limit := _longest_window(model))}
    if length is None and not limits:
        raise EtprofError(f"{models[0].model}: it does not state its context. Give --window.")
    length = length or min(limits)
    if limits and length > min(limits):
        raise EtprofError(
            f"{limits[min(limits)].model}: a window of {length:,} tokens is past its context of "
            f"{min(limits):,}. Give a shorter one."
        )
    vocabulary = models[0].llm.vocabulary
    if tokenizer.size < _LEAST_COVERAGE * vocabulary:
        raise EtprofError(
            f"{tokenizer.path}: it has {tokenizer.size:,} tokens, and {models[0].model} has "
            f"{vocabulary:,}, so the scores would mean nothing. Give the model's own tokenizer."
        )
    windows = TextWindows(path, tokenizer, length)
    for model in models:
        check_ids(model, [windows.largest_id], f"the text {path}")
    return windows


def score_text(
    device: Device,
    model: LanguageModel,
    windows: Windows,
    scratch: Path,
    *,
    reference: LanguageModel | Path | None = None,
    second_half: bool = False,
    threads: int = 0,
    timeout_s: float = DEFAULT_TIMEOUT_S,
) -> TextScore:
    """Score every token but a window's first, on a prepared device.

    With `second_half`, a window of n tokens is scored from the token after n // 2, as
    `llama-perplexity` does. `reference` is another model, or a .npy file of float16 or float32
    logits or log-probabilities, with a row for each scored token.
    """
    scorer = _Scorer(device, model, reference, scratch, threads, timeout_s)
    totals, waiting, at_once = TextTotals(), iter(windows), 1
    with progress(f"Scoring the text with {model.model.name}", len(windows)) as advance:
        while batch := list(islice(waiting, at_once)):
            began = time.monotonic()
            firsts = [len(window) // 2 if second_half else 0 for window in batch]
            for window, scores in zip(batch, scorer.score(batch, firsts), strict=True):
                scorer.check_finite(scores, totals.windows)
                totals.add(len(window), scores)
            advance(len(batch))
            affordable = len(batch) * min(_PROCESS_S, timeout_s / 4) / (time.monotonic() - began)
            most = min(_MOST_WINDOWS_A_PROCESS, _MOST_TOKENS_A_PROCESS // len(batch[0]))
            at_once = max(1, min(int(affordable), most))
    scorer.check_finished()
    return totals.result()


def _longest_window(model: LanguageModel) -> int | None:
    llm = model.llm
    if llm.encoder:
        raise EtprofError(
            f"{model.model}: an encoder-decoder model predicts a reply to its input, so it has no "
            "perplexity on a plain text. Leave the text out."
        )
    if llm.context and llm.cached and not llm.dynamic and llm.logits_per_token:
        # The last piece is padded, and must still fit. A window's last token is never fed.
        return min(llm.context, llm.context - llm.context % llm.tokens_per_call + 1)
    return llm.context


def _feeder(model: LanguageModel, name: str) -> tuple[steps.Feeder, int]:
    """The one method that a window goes through, and how many rows of its logits to hold."""
    llm = model.llm
    feeder = model.prefill_feeder(name, name)
    if not llm.logits_per_token:
        # It takes what comes before the scored tokens in pieces, and then one token a call.
        return feeder if llm.prefill == llm.decode else model.decode_feeder(name, name), 1
    rows = max(2, _LOGITS_BYTES // (4 * llm.vocabulary))
    if llm.cached and llm.dynamic:
        feeder = replace(feeder, piece=min(feeder.piece, rows))
    return feeder, rows


@dataclass(frozen=True)
class _ReferenceFile:
    path: Path
    dtype: int
    offset: int
    row_bytes: int
    rows: int

    @classmethod
    def of(cls, path: Path, vocabulary: int) -> "_ReferenceFile":
        array = np.load(path, mmap_mode="r")
        is_plain = array.dtype in ("<f2", "<f4") and array.flags.c_contiguous
        if not (is_plain and array.shape[-1] == vocabulary):
            raise EtprofError(
                f"{path}: the reference is {array.dtype}{list(array.shape)}, not rows of "
                f"{vocabulary:,} float16 or float32 logits. Make it again for this model."
            )
        dtype = next(code for code, name in DTYPES.items() if name == array.dtype.name)
        return cls(path, dtype, array.offset, vocabulary * array.itemsize, array.size // vocabulary)


class _Scorer:
    """Scores windows in order, in one new process for each call."""

    def __init__(
        self,
        device: Device,
        model: LanguageModel,
        reference: LanguageModel | Path | None,
        scratch: Path,
        threads: int,
        timeout_s: float,
    ) -> None:
        self._models = {"model": model}
        if isinstance(reference, LanguageModel):
            self._models["reference"] = reference
        calls = {each.model: each.calls() for each in self._models.values()}
        self._launcher = Launcher(device, calls, scratch)
        self._threads, self._timeout_s = threads, timeout_s
        self._feeders = {name: _feeder(each, name) for name, each in self._models.items()}
        self._step = steps.Score("model", self._feeders["model"][1], "", 0, model.llm.vocabulary)
        self._file = None
        if isinstance(reference, Path):
            self._file = _ReferenceFile.of(reference, model.llm.vocabulary)
            staged = self._launcher.stage(reference)
            self._step = replace(
                self._step, reference_file=staged, reference_dtype=self._file.dtype
            )
        elif reference:
            rows = self._feeders["reference"][1]
            self._step = replace(self._step, reference="reference", reference_rows=rows)
        self._columns = 4 if reference else 1
        self._rows_done = 0
        #: Whether a window leaves state behind that changes the next. None until it is known.
        self._remembers: bool | None = None

    def score(self, windows: Sequence[Sequence[int]], firsts: Sequence[int]) -> list[Array]:
        process = self._launcher.begin(self._threads, self._timeout_s)
        self._add_loads(process)
        # A KV cache is overwritten by position, but recurrent state is cleared only by a load. So
        # the first process scores a few tokens twice: on a fresh model, and after a window.
        start = replace(self._step, tokens=steps.spaced(windows[0][:8]), reference_file="")
        fresh = process.add(start) if self._remembers is None else None
        replies: list[Reply] = []
        for window, first in zip(windows, firsts, strict=True):
            if fresh or (replies and self._remembers):
                for name in self._models:
                    process.add(steps.Unload(name))
                self._add_loads(process)
            replies.append(process.add(self._next_step(window, first)))
        used = fresh and process.add(start)
        with self._launcher.running(process):
            if fresh and used:
                before, after = (reply.file("scores").read_bytes() for reply in (fresh, used))
                self._remembers = before != after
            found = [np.fromfile(reply.file("scores"), "<f8") for reply in replies]
        rmtree(process.script.folder)
        return [scores.reshape(-1, self._columns) for scores in found]

    def check_finite(self, scores: Array, window: int) -> None:
        if np.isfinite(scores).all():
            return
        culprit = self._models["model"].model
        if np.isfinite(scores[:, 0]).all() and not np.isfinite(scores[:, 1]).all():
            culprit = self._file.path if self._file else self._models["reference"].model
        raise JobError(
            f"{culprit}: its logits are NaN or infinite in window {window + 1:,} of the text, so "
            "it has no score. Check the export, such as for an overflow in float16."
        )

    def check_finished(self) -> None:
        if not self._rows_done:
            raise EtprofError("The text is too short to have a second half. Give a longer one.")
        if self._file and self._file.rows != self._rows_done:
            raise EtprofError(
                f"{self._file.path}: the reference has {self._file.rows:,} rows, and the text has "
                f"{self._rows_done:,} scored tokens. Make it again from the same windows."
            )

    def _add_loads(self, process: Process) -> None:
        for name, model in self._models.items():
            process.add(model.load_step(self._launcher, name, self._threads))
            process.add(self._feeders[name][0])

    def _next_step(self, window: Sequence[int], first: int) -> steps.Score:
        offset = self._file.offset + self._rows_done * self._file.row_bytes if self._file else 0
        self._rows_done += len(window) - 1 - first
        return replace(
            self._step, tokens=steps.spaced(window), first=first, reference_offset=offset
        )
