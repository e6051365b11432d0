"""How a language model is called, by the conventions of ExecuTorch's LLM runners."""

from dataclasses import dataclass

from etprof._base.errors import EtprofError
from etprof._base.kinds import operator_kind
from etprof._model.program import CompiledMethod, Program
from etprof._model.tensors import FLOATS, TensorInfo

#: The methods that embed tokens, take a prompt and take a step. The first set that exists holds.
_LAYOUTS = (
    ("token_embedding", "text_decoder", "text_decoder"),
    (None, "prefill", "decode"),
    (None, "forward", "forward"),
)
_ONLY_LLMS_HAVE = ("get_max_seq_len", "get_max_context_len", "get_vocab_size", "use_kv_cache")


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
    tokens_per_call: int  #: the most that `prefill` takes
    dynamic: bool  #: `prefill` takes fewer, too
    context: int | None  #: the most tokens in all, if the model says
    vocabulary: int
    bos_id: int | None
    eos_ids: tuple[int, ...]


class _NoLlm(Exception):
    pass


def read_llm(program: Program) -> Llm:
    """Raises EtprofError for a model that is no language model."""
    try:
        return _read(program)
    except _NoLlm as cause:
        raise EtprofError(
            f"{program.path}: not a language model: {cause}. Give an export of ExecuTorch's "
            "export_llm, or one that is called like it; `etprof profile` runs any model."
        ) from None


def find_llm(program: Program) -> Llm | None:
    try:
        return _read(program)
    except _NoLlm:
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
    names = next((ns for ns in _LAYOUTS if all(name in methods for name in ns if name)), None)
    if names is None:
        raise _NoLlm("it has no forward, no prefill and decode, and no text_decoder")
    embedding, prefill, decode = names
    tokens = _tokens(methods[embedding or prefill])
    position = _position(methods[prefill])
    if (_position(methods[decode]) is None) != (position is None):
        raise _NoLlm(f"only one of {prefill} and {decode} takes a position")
    width = _logits_width(methods[decode])
    # An encoder takes tokens too, but returns hidden states.
    rows = [table.shape[0] for table in embedding_tables(methods[embedding or decode])]
    declared = any(name in methods for name in _ONLY_LLMS_HAVE)
    if rows and width not in rows and position is None and not declared:
        raise _NoLlm(f"{decode} returns {width} values a token, and its vocabulary has {max(rows)}")

    def constant(name: str) -> int | None:
        return next(iter(_constants(program, name)), None)

    # The input's bound can be below what get_max_seq_len says, and it is what the runtime checks.
    bounds = [value.tensor.shape[1:2] for value in methods[prefill].inputs[:1] if value.tensor]
    tokens_per_call = min(size for bound in (tokens.shape[1:], *bounds) for size in bound)
    context = constant("get_max_context_len") or constant("get_max_seq_len")
    return Llm(
        prefill,
        decode,
        embedding,
        cached=position is not None,
        position_per_token=position is not None and position.shape != (1,),
        tokens_per_call=tokens_per_call,
        dynamic=tokens.dynamic,
        context=context if position else tokens_per_call,
        vocabulary=min(width, constant("get_vocab_size") or width),
        bos_id=constant("get_bos_id"),
        eos_ids=_constants(program, "get_eos_ids") or _constants(program, "get_eos_id"),
    )


def _tokens(method: CompiledMethod) -> TensorInfo:
    first = method.inputs[0].tensor if method.inputs else None
    if not (first and first.dtype == "int64" and len(first.shape) == 2 and min(first.shape) > 0):
        raise _NoLlm(f"the first input of {method.name} is {first or 'no tensor'}, not int64[1,n]")
    if first.shape[0] != 1:
        raise _NoLlm(f"{method.name} takes {first}, a batch of several sequences")
    return first


def _position(method: CompiledMethod) -> TensorInfo | None:
    if len(method.inputs) == 1:
        return None
    second = method.inputs[1].tensor if len(method.inputs) == 2 else None
    if not (second and second.dtype == "int64" and len(second.shape) == 1):
        raise _NoLlm(f"{method.name} takes other inputs than tokens and an int64 position")
    return second


def _logits_width(method: CompiledMethod) -> int:
    logits = method.outputs[0].tensor if method.outputs else None
    if not (logits and logits.dtype in FLOATS and len(logits.shape) in (2, 3) and logits.nbytes):
        raise _NoLlm(f"{method.name} returns {logits or 'no tensor'}, not logits")
    return logits.shape[-1]


def _constants(program: Program, name: str) -> tuple[int, ...]:
    """The integers that a constant method returns."""
    method = program.methods.get(name)
    if not (method and method.is_constant):
        return ()
    return tuple(value.scalar for value in method.outputs if isinstance(value.scalar, int))
