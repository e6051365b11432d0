"""How a language model is called, by the conventions of ExecuTorch's LLM runners."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from etprof._base.errors import EtprofError
from etprof._base.kinds import operator_kind
from etprof._model.program import CompiledMethod, Program
from etprof._model.tensors import FLOATS, TensorInfo

#: The kernels of ExecuTorch's LLM library. Each is tested to run without PyTorch, and the library
#: is loaded only for these.
LLM_KERNELS = frozenset(
    {
        "llama::channelwise_gated_delta_rule.out",
        "llama::custom_quantized_sdpa.out",
        "llama::custom_sdpa.out",
        "llama::fallback.out",
        "llama::fast_hadamard_transform.out",
        "llama::gated_delta_rule.out",
        "llama::quantized_moe_ffn.out",
        "llama::sdpa_with_kv_cache.out",
        "llama::update_cache.out",
        "llama::update_cache_with_indices.out",
        "preprocess::tile_crop.out",
    }
)


class _Layout(NamedTuple):
    """The names of a model's methods."""

    prefill: str
    decode: str
    embedding: str | None = None
    encoder: str | None = None


#: The first layout whose methods all exist is the model's.
_LAYOUTS = (
    _Layout("text_decoder", "text_decoder", embedding="token_embedding"),
    _Layout("text_decoder", "text_decoder", encoder="encoder"),
    _Layout("prefill", "decode"),
    _Layout("prefill_forward", "kv_forward"),
    _Layout("forward", "forward"),
    _Layout("kv_forward", "kv_forward"),
)
#: Methods that only language models have.
_SIGNS = frozenset(
    {"get_max_seq_len", "get_max_context_len", "get_vocab_size", "use_kv_cache"}
    | {"text_decoder", "kv_forward", "prefill_forward"}
)
_LOGIT_TYPES = FLOATS - {"float64"}


@dataclass(frozen=True)
class Encoder:
    """The first half of an encoder-decoder model, such as T5 or Whisper."""

    method: str
    input: TensorInfo
    start_id: int  #: The token that the decoder starts from.

    @property
    def takes_tokens(self) -> bool:
        """Otherwise it takes features, such as a spectrogram."""
        return self.input.dtype == "int64"


@dataclass(frozen=True)
class Llm:
    #: The methods that take a prompt and a single step. They are often one.
    prefill: str
    decode: str
    #: If set, this method takes the tokens, and its result is the others' first input.
    embedding: str | None
    #: It has a KV cache and takes a position. Without one, each call takes all tokens so far.
    cached: bool
    #: `prefill` takes one position for each token, and not only the first token's.
    position_per_token: bool
    tokens_per_call: int  #: The most that `prefill` takes.
    dynamic: bool  #: `prefill` takes fewer, too.
    context: int | None  #: The most tokens in all, if the model says.
    vocabulary: int
    bos_id: int | None
    eos_ids: tuple[int, ...]
    #: `prefill` returns logits for each token, and not only for the last.
    logits_per_token: bool
    #: How many tokens a step must give `decode`. It is above 1 for a wide static input.
    step_width: int
    #: If set, its result is the second input of every call, and the position is the third.
    encoder: Encoder | None


class _CannotCall(Exception):
    pass


def read_llm(program: Program) -> Llm:
    """Raises EtprofError for a model that cannot be called as a language model."""
    try:
        return _read(program)
    except _CannotCall as cause:
        is_one = not _SIGNS.isdisjoint(program.methods)
        what = "a language model in a form that etprof cannot call" if is_one else ""
        raise EtprofError(
            f"{program.path}: {what or 'not a language model'}: {cause}. Give an export in one of "
            "the forms that docs/llm.md lists; `etprof profile --method` runs any single method."
        ) from None


def find_llm(program: Program) -> Llm | None:
    try:
        return _read(program)
    except _CannotCall:
        return None


def embedding_tables(method: CompiledMethod) -> list[TensorInfo]:
    """Those that ExecuTorch's own kernels look tokens up in, float or quantised."""
    firsts = (
        step.inputs[0]
        for step in method.instructions
        if step.call == "kernel" and operator_kind(step.name).startswith("embedding")
        if step.inputs
    )
    return [table for table in firsts if len(table.shape) == 2]


def _read(program: Program) -> Llm:
    methods = program.methods
    layout = _layout(methods)
    prefill, decode = methods[layout.prefill], methods[layout.decode]
    tokens = _tokens(methods[layout.embedding or layout.prefill])
    position = _position(prefill, layout)
    if (_position(decode, layout) is None) != (position is None):
        raise _CannotCall(f"only one of {prefill.name} and {decode.name} takes a position")
    width = _logits(decode).shape[-1]
    # An encoder takes tokens too, but returns hidden states.
    tables = embedding_tables(methods[layout.embedding or layout.decode])
    rows = [table.shape[0] for table in tables]
    if rows and width not in rows and position is None and _SIGNS.isdisjoint(methods):
        raise _CannotCall(
            f"{decode.name} returns {width} values a token, and its vocabulary has {max(rows)}"
        )

    # The input's bound can be below what get_max_seq_len says, and it is what the runtime checks.
    bounds = [value.tensor.shape[1:2] for value in prefill.inputs[:1] if value.tensor]
    tokens_per_call = min(size for bound in (tokens.shape[1:], *bounds) for size in bound)
    step = tokens if decode is prefill else _tokens(decode)
    step_width = 1 if step.dynamic else step.shape[1]
    if step_width > 1 and not _has_logits_per_token(decode):
        raise _CannotCall(
            f"{decode.name} takes exactly {step_width} tokens and returns only the last one's "
            "logits, which would be those of the padding"
        )
    context = _constant(program, "get_max_context_len") or _constant(program, "get_max_seq_len")
    return Llm(
        layout.prefill,
        layout.decode,
        layout.embedding,
        cached=position is not None,
        position_per_token=position is not None and position.shape != (1,),
        tokens_per_call=tokens_per_call,
        dynamic=tokens.dynamic,
        context=context if position else tokens_per_call,
        vocabulary=min(width, _constant(program, "get_vocab_size") or width),
        bos_id=_constant(program, "get_bos_id"),
        eos_ids=_constants(program, "get_eos_ids") or _constants(program, "get_eos_id"),
        logits_per_token=_has_logits_per_token(prefill),
        step_width=step_width,
        encoder=_encoder(program, methods[layout.encoder]) if layout.encoder else None,
    )


def _layout(methods: Mapping[str, CompiledMethod]) -> _Layout:
    for layout in _LAYOUTS:
        if all(name in methods for name in layout if name):
            return layout
    if "text_decoder" in methods:
        raise _CannotCall("its text_decoder has neither a token_embedding nor an encoder beside it")
    names = [name for name, method in methods.items() if not method.is_constant]
    raise _CannotCall(f"it has no forward, and no prefill and decode, but {', '.join(names[:8])}")


def _tokens(method: CompiledMethod) -> TensorInfo:
    first = method.inputs[0].tensor if method.inputs else None
    if not (first and first.dtype == "int64" and len(first.shape) == 2 and min(first.shape) > 0):
        raise _CannotCall(
            f"the first input of {method.name} is {first or 'no tensor'}, not int64[1,n]"
        )
    if first.shape[0] != 1:
        raise _CannotCall(f"{method.name} takes {first}, a batch of several sequences")
    return first


def _position(method: CompiledMethod, layout: _Layout) -> TensorInfo | None:
    before = 2 if layout.encoder else 1
    if len(method.inputs) == before:
        return None
    last = method.inputs[-1].tensor if len(method.inputs) == before + 1 else None
    if not (last and last.dtype == "int64" and len(last.shape) == 1):
        wanted = "tokens, the encoder's result" if layout.encoder else "tokens"
        raise _CannotCall(f"{method.name} takes other inputs than {wanted} and an int64 position")
    return last


def _logits(method: CompiledMethod) -> TensorInfo:
    logits = method.outputs[0].tensor if method.outputs else None
    if not (logits and logits.dtype in _LOGIT_TYPES and len(logits.shape) in (2, 3)):
        raise _CannotCall(f"{method.name} returns {logits or 'no tensor'}, not logits")
    if not logits.nbytes:
        raise _CannotCall(f"{method.name} returns {logits}, which holds no logits")
    return logits


def _has_logits_per_token(method: CompiledMethod) -> bool:
    return _logits(method).shape[-2] > 1


def _encoder(program: Program, method: CompiledMethod) -> Encoder:
    source = method.inputs[0].tensor if len(method.inputs) == 1 else None
    if not (source and method.outputs and method.outputs[0].tensor):
        raise _CannotCall(f"{method.name} does not turn one tensor into another")
    if source.dtype not in FLOATS:
        source = _tokens(method)
    return Encoder(method.name, source, _constant(program, "decoder_start_token_id") or 0)


def _constant(program: Program, name: str) -> int | None:
    return next(iter(_constants(program, name)), None)


def _constants(program: Program, name: str) -> tuple[int, ...]:
    """The integers that a constant method returns."""
    method = program.methods.get(name)
    if not (method and method.is_constant):
        return ()
    return tuple(value.scalar for value in method.outputs if isinstance(value.scalar, int))
