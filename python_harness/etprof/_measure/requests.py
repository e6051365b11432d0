"""What a language model is asked to generate, checked against what it has room for."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from etprof._base.errors import EtprofError
from etprof._measure.arrays import TensorData
from etprof._measure.language_model import LanguageModel
from etprof._measure.plan import DEFAULT_DECODED, DEFAULT_PROMPT, MAX_TOKENS
from etprof._measure.workload import Input, load_workload
from etprof._model.llm import Encoder, Llm


@dataclass(frozen=True)
class Request:
    prompt: tuple[int, ...]  #: An encoder that takes tokens gets it, and otherwise the decoder.
    tokens: int  #: The most to generate. The prefill gives the first.
    depth: int  #: How many tokens the model has been given before the prompt.
    threads: int  #: 0 leaves it to the library.
    stop: tuple[int, ...] = ()  #: Any of these ids ends the reply.
    features: Path | None = None  #: The input of an encoder that takes no tokens.


def make_request(
    model: LanguageModel,
    prompt: int | Sequence[int] | None = None,
    tokens: int | None = None,
    depth: int = 0,
    threads: int = 0,
    *,
    stop: Sequence[int] = (),
    features: Path | None = None,
) -> Request:
    """`prompt` is ids, or how many to draw at random. What is not given is made to fit."""
    llm = model.llm
    if features and not (llm.encoder and not llm.encoder.takes_tokens):
        raise EtprofError(
            f"--inputs is for a model whose encoder takes features, and {model.model} takes only "
            "tokens. Leave it out."
        )
    # The last step pads a wide static input, and the padding takes room in the cache.
    step_padding = max(0, llm.step_width - 2) if llm.cached and tokens != 1 else 0
    room = (llm.context or MAX_TOKENS) - depth - step_padding
    if llm.encoder:
        prompt = _encoder_prompt(model, llm.encoder, prompt, depth)
    elif prompt is None:
        prompt = max(1, min(DEFAULT_PROMPT, room - tokens if tokens else room // 2))
    ids = random_ids(llm, prompt, "prompt") if isinstance(prompt, int) else tuple(prompt)
    length = len(decoder_prompt(llm, ids))
    tokens = tokens or max(1, min(DEFAULT_DECODED, room - length))
    _check_room(model, depth, length, tokens, step_padding if tokens > 1 else 0)
    check_ids(model, ids, "the prompt")
    request = Request(ids, tokens, depth, threads, tuple(stop), features)
    if features:
        encoder_inputs(model, request)
    return request


def check_ids(model: LanguageModel, ids: Sequence[int], source: str) -> None:
    vocabulary = model.llm.vocabulary
    if strange := [token for token in ids if not 0 <= token < vocabulary]:
        raise EtprofError(
            f"{model.model}: {source} has the id {strange[0]}, and its vocabulary has 0 to "
            f"{vocabulary - 1}. Use this model's ids and tokenizer."
        )


def random_ids(llm: Llm, count: int, seed: str) -> tuple[int, ...]:
    """The same on every computer and version of Python."""
    draw = random.Random(seed).random
    return tuple(int(draw() * llm.vocabulary) for _ in range(count))


def decoder_prompt(llm: Llm, prompt: tuple[int, ...]) -> tuple[int, ...]:
    """The tokens that come before the reply in the decoder."""
    return (llm.encoder.start_id,) if llm.encoder and llm.encoder.takes_tokens else prompt


def encoder_inputs(model: LanguageModel, request: Request) -> Sequence[Input]:
    encoder = model.llm.encoder
    assert encoder
    if encoder.takes_tokens:
        return [TensorData("int64", np.array([request.prompt], np.int64))]
    return load_workload(model.model, method=encoder.method, inputs=request.features).inputs


def _encoder_prompt(
    model: LanguageModel, encoder: Encoder, prompt: int | Sequence[int] | None, depth: int
) -> int | Sequence[int]:
    if depth:
        raise EtprofError(
            f"{model.model}: an encoder-decoder model starts each reply afresh, so it has no "
            "depth. Leave the depth out."
        )
    if not encoder.takes_tokens:
        if isinstance(prompt, int):
            raise EtprofError(
                f"{model.model}: its encoder takes {encoder.input}, so a prompt's length cannot be "
                "chosen. Leave that out."
            )
        given = tuple(prompt or ())
        return given if given[:1] == (encoder.start_id,) else (encoder.start_id, *given)
    most, dynamic = encoder.input.shape[1], encoder.input.dynamic
    if prompt is None:
        return min(DEFAULT_PROMPT, most) if dynamic else most
    length = prompt if isinstance(prompt, int) else len(prompt)
    # The encoder has no mask, so padding would change its result.
    if length > most or (length < most and not dynamic):
        raise EtprofError(
            f"{model.model}: its encoder takes {'at most' if dynamic else 'exactly'} {most:,} "
            f"tokens, and the prompt has {length:,}. Change the prompt, or export it again."
        )
    return prompt


def _check_room(
    model: LanguageModel, depth: int, prompt: int, tokens: int, step_padding: int
) -> None:
    llm = model.llm
    context = llm.context or MAX_TOKENS
    padding = -prompt % llm.tokens_per_call if llm.cached and not llm.dynamic else 0
    if depth + prompt + max(tokens + step_padding, padding) > context:
        padded = f" (padded to {prompt + padding:,})" if padding else ""
        each = f" (each padded to {llm.step_width:,})" if step_padding else ""
        raise EtprofError(
            f"{model.model}: a depth of {depth:,}, a prompt of {prompt:,}{padded} and {tokens:,} "
            f"new tokens{each} are past its context of {context:,}. Ask for fewer, or export it "
            "with a longer context."
        )
    if padding and not llm.logits_per_token:
        raise EtprofError(
            f"{model.model}: {llm.prefill} takes exactly {llm.tokens_per_call:,} tokens and "
            "returns only the last one's logits, so a prompt cannot be padded. Give a multiple of "
            "that many."
        )
