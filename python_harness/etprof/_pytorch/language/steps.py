"""The steps of tuning a language model, as the worker serves them.

Each reads what it needs from files and leaves its product in a file, so that any of them can be the
first of a new process. `_commands.tune.language.tuner` calls them in order.
"""

import gc
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import executorch.extension.llm.custom_ops.custom_ops  # noqa: F401  (defines the llama:: operators)
import numpy as np
import torch
from torch.export import ExportedProgram

from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path
from etprof._pytorch import exports
from etprof._pytorch.language import calibration, lowering
from etprof._pytorch.language.calibration import Progress
from etprof._pytorch.language.formats import Shape
from etprof._pytorch.language.network import Network, Window, attentions, user_inputs, writes_cache
from etprof._pytorch.language.saved import SavedRoundings
from etprof._pytorch.language.tidying import tidy
from etprof._pytorch.rewriting.graphs import (
    arguments,
    dtype,
    functional,
    is_quantisation,
    shape,
    stored_tensors,
    unchanging,
)

#: The export's logits may differ from transformers' by this share of their spread.
_EXPORT_TOLERANCE = 0.01
_TRIAL = tuple(range(10, 26))
#: What a .pte takes beside its weights, a little above what was measured: for the file, and for
#: each node of the graph, which includes its share of the operators that lowering adds.
_FILE_BYTES, _NODE_BYTES = 48 << 10, 300

_EXPORT_AGAIN = (
    "Export it again with export_llm, with model.use_kv_cache=True "
    "model.use_sdpa_with_kv_cache=True export.export_only=True and no quantisation."
)


def run(progress: Progress, step: str, **arguments: Any) -> object:
    # Tracing makes millions of objects that stay, and Python would search them again and again.
    gc.collect()
    gc.set_threshold(200_000, 20, 20)
    return _STEPS[step](progress, **arguments)


def _hugging_face() -> ModuleType:
    """Imported late, since a .pt2 needs none of its libraries."""
    try:
        return import_module("etprof._pytorch.language.hugging_face")
    except ImportError as error:
        raise EtprofError(
            f"A Hugging Face model is exported by optimum-executorch, which cannot be imported "
            f"({error}). In the PyTorch environment, run `pip install optimum-executorch==1.1.0`, "
            "which also installs the version of transformers that it needs."
        ) from None


def _fetch(progress: Progress, name: str, context: int | None) -> dict[str, object]:
    hub = _hugging_face()
    folder = Path(name) if Path(name).is_dir() else hub.download(name)
    return {"folder": str(folder), "context": hub.read_config(folder, context)[1]}


def _export(progress: Progress, folder: str, context: int, export: str) -> None:
    program, expected = _hugging_face().export(Path(folder), context, _TRIAL)
    progress(0.7)
    program = functional(program)
    found = Network(tidy(program)).logits(_TRIAL, {})[-1]
    if not (found - expected).std() <= _EXPORT_TOLERANCE * expected.std():
        raise EtprofError(
            f"{folder}: optimum-executorch's export of this architecture gives other logits than "
            "transformers does. Export it with export_llm, and give the .pt2."
        )
    with atomic_path(Path(export)) as path, path.open("wb") as file:
        torch.export.save(program, file)


@lru_cache(maxsize=1)
def _network(export: str) -> Network:
    program = functional(exports.open_export(export))
    _check_export(program, export)
    return Network(tidy(program))


def _check_export(program: ExportedProgram, export: str) -> None:
    graph = program.graph
    inputs, logits = user_inputs(program, graph), graph.output_node().args[0][-1]
    if [dtype(node) for node in inputs] != [torch.int64] * 2:
        cause = "it does not take tokens and a position"
    elif not attentions(graph) or not any(map(writes_cache, graph.nodes)):
        cause = "it lacks the fused attention and its KV cache"
    elif any(map(is_quantisation, graph.nodes)):
        cause = "it is already quantised"
    elif dtype(logits) != torch.float32:
        cause = "its logits are not float32"
    elif isinstance(shape(inputs[0])[1], int):
        cause = "it takes a fixed number of tokens, as with model.enable_dynamic_shape=False"
    else:
        return
    raise EtprofError(f"{export}: cannot be tuned as a language model: {cause}. {_EXPORT_AGAIN}")


def _describe(progress: Progress, export: str) -> dict[str, object]:
    network = _network(export)
    program = network.program
    tokens = shape(user_inputs(program, program.graph)[0])[1]
    weights = {arguments(user)["weight"] for user in network.weight_of}
    constants = unchanging(program, stored_tensors(program, program.graph))
    other_bytes = sum(tensor.nbytes for node, tensor in constants.items() if node not in weights)
    # Each linear layer's input may get a vector that balances it.
    inputs = {user.args[0] for user in network.weight_of if user.args[0] not in weights}
    other_bytes += sum(4 * shape(node)[-1] for node in inputs)
    caches = [shape(node.args[1])[1] for node in attentions(program.graph)]
    model = Shape(
        layers=tuple(weight.layer for weight in network.weights),
        other_bytes=other_bytes + _FILE_BYTES + _NODE_BYTES * len(program.graph.nodes),
        vocabulary=shape(network.logits_node)[-1],
        context=max(caches),
        longest_window=min(caches),
        tokens_per_call=int(program.range_constraints[tokens.node.expr].upper),
    )
    return asdict(model)


def _rank(
    progress: Progress, export: str, fitting: list[Window], judging: list[Window], folder: str
) -> dict[str, object]:
    """The harm of 4 bits in each layer, on other text than it was fitted to, and the bytes that
    centring the layers' inputs will take."""
    network = _network(export)
    bits = {w.layer.name: 4 if w.layer.allows_4_bits else 8 for w in network.weights}
    roundings = SavedRoundings(Path(folder), bits)
    calibration.round_layers(network, fitting, bits, roundings, _part(progress, 0.5), in_turn=False)
    centred = [w.layer for w in network.weights if roundings[w.layer.name].centre is not None]
    return {
        "harms": calibration.harms(network, judging, roundings, _part(progress, 0.5)),
        "centring_bytes": sum(layer.centring_size for layer in centred),
    }


def _round(
    progress: Progress, export: str, windows: list[Window], bits: dict[str, int], folder: str
) -> None:
    roundings = SavedRoundings(Path(folder), bits)
    if len(roundings) < len(bits):
        calibration.round_layers(_network(export), windows, bits, roundings, progress, in_turn=True)


def _simulate(
    progress: Progress, export: str, windows: list[Window], folder: str, reference: str
) -> float:
    """The rounded model's KL divergence over the second half of each window. The float model's
    predictions are saved, so that the real file can be set against them too."""
    network = _network(export)
    roundings = _saved(network, folder)
    first = len(windows[0]) // 2
    sizes = len(windows), len(windows[0]) - first - 1, shape(network.logits_node)[-1]
    divergences = []
    with atomic_path(Path(reference)) as path:
        saved = np.lib.format.open_memmap(path, "w+", np.float16, sizes)
        for index, window in enumerate(windows):
            exact = network.logits(window[:-1], {}, first).log_softmax(-1)
            rounded = network.logits(window[:-1], roundings, first).log_softmax(-1)
            saved[index] = exact.clamp(min=-1000).numpy()
            divergences.append((exact.exp() * (exact - rounded)).sum(-1).mean())
            progress(1 / len(windows))
        saved.flush()
    return float(torch.stack(divergences).mean())


def _lower(
    progress: Progress, export: str, folder: str, constants: dict[str, object], model: str
) -> None:
    network = _network(export)
    lowered = lowering.lower(
        lowering.quantised(network, _saved(network, folder)), constants, progress
    )
    with atomic_path(Path(model)) as path:
        path.write_bytes(lowered)


def _try_runner(progress: Progress, model: str, tokenizer: str) -> None:
    """Generate a few tokens with ExecuTorch's own runner, which is the one in LlmModule."""
    from executorch.extension.llm.runner import GenerationConfig, TextLLMRunner

    TextLLMRunner(model, tokenizer).generate("Hello", GenerationConfig(max_new_tokens=4))


def _saved(network: Network, folder: str) -> SavedRoundings:
    return SavedRoundings(Path(folder), (weight.layer.name for weight in network.weights))


def _part(progress: Progress, share: float) -> Progress:
    return lambda done: progress(done * share)


_STEPS: dict[str, Callable[..., object]] = {
    "fetch": _fetch,
    "export": _export,
    "describe": _describe,
    "rank": _rank,
    "round": _round,
    "simulate": _simulate,
    "lower": _lower,
    "try_runner": _try_runner,
}
