"""Making the .pte: export, choose each layer's bits, round, and lower. PyTorch does the work."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._commands.tune.language.bits import choose_bits, fewest_bits, total_size
from etprof._commands.tune.language.passages import WINDOW_TOKENS, Passages, divide
from etprof._commands.tune.language.results import Lowered, Order
from etprof._commands.tune.language.workspace import Workspace, identity
from etprof._measure.text import TextWindows
from etprof._measure.tokenizer import Tokenizer, load_tokenizer
from etprof._pytorch.language.formats import Layer, Shape
from etprof._pytorch.link import PyTorch, PyTorchError

#: Ranking the layers takes a first rounding on some calibration windows, and others to judge it.
_FITTING_WINDOWS, _JUDGING_WINDOWS = 6, 3


@dataclass(frozen=True)
class Prepared:
    """A float export with a KV cache, and the text to tune it on."""

    export: Path
    shape: Shape
    tokenizer: Tokenizer
    passages: Passages


class Maker:
    def __init__(self, pytorch: PyTorch, workspace: Workspace, order: Order) -> None:
        self._pytorch = pytorch
        self._workspace = workspace
        self._order = order

    def prepare(self) -> Prepared:
        """The text is read before the slow export, so that its faults are found at once."""
        order = self._order
        if order.source.is_file():
            export, tokenizer = order.source, load_tokenizer(order.tokenizer or order.source)
            text = TextWindows(order.text, tokenizer, WINDOW_TOKENS)
        else:
            found = self._step(
                "Reading the model", "fetch", name=order.source.as_posix(), context=order.context
            )
            folder, context = Path(found["folder"]), found["context"]
            tokenizer = load_tokenizer(order.tokenizer or folder)
            text = TextWindows(order.text, tokenizer, min(WINDOW_TOKENS, context))
            divide(text)
            files = [*folder.glob("*.safetensors"), folder / "config.json"]
            export = self._workspace.path("float.pt2", identity(files), context)
            if not export.exists():
                self._step("Exporting", "export", folder=folder, context=context, export=export)
        found = self._workspace.remember(
            "shape",
            identity([export]),
            lambda: self._step("Opening the export", "describe", export=export),
        )
        shape = Shape(**found | {"layers": tuple(Layer(**layer) for layer in found["layers"])})
        if text.largest_id >= shape.vocabulary:
            raise EtprofError(
                f"{tokenizer.path}: it gives the id {text.largest_id:,}, and the model has "
                f"{shape.vocabulary:,} tokens. Give the tokenizer that came with the model."
            )
        if shape.longest_window < text.length:
            text = TextWindows(order.text, tokenizer, shape.longest_window)
        return Prepared(export, shape, tokenizer, divide(text))

    def make(self, prepared: Prepared) -> Lowered:
        shape, limit = prepared.shape, self._order.max_size
        excess = 0
        while True:
            bits, harms = self._choose(prepared, shape.other_bytes + excess)
            rounded = self._round(prepared, bits)
            model = self._lower(prepared, rounded)
            size = model.stat().st_size
            if limit is None or size <= limit:
                break
            note(f"The file is {size - limit:,} bytes too large, so the bits are chosen again.")
            excess += size - limit + max(excess, limit // 1000)
        held_out = prepared.passages.held_out
        reference = self._workspace.path("reference.npy", rounded.name, held_out)
        simulated_kl = self._workspace.remember(
            "simulated",
            reference.name,
            lambda: self._step(
                "Predicting the held-out text in PyTorch",
                "simulate",
                export=prepared.export,
                windows=held_out,
                folder=rounded,
                reference=reference,
            ),
        )
        failure = self._try_runner(model, prepared.tokenizer.path)
        return Lowered(model, size, shape.layers, bits, harms, simulated_kl, reference, failure)

    def _choose(
        self, prepared: Prepared, other_bytes: int
    ) -> tuple[dict[str, int], dict[str, float]]:
        """Each layer's bits, and its harm at 4 bits if there was a choice to make."""
        layers, limit = prepared.shape.layers, self._order.max_size
        most = {layer.name: 8 for layer in layers}
        most_centring = sum(layer.centring_size for layer in layers)
        if limit is None or total_size(layers, most) + other_bytes + most_centring <= limit:
            return most, {}
        least = total_size(layers, fewest_bits(layers))
        if least + other_bytes <= limit:
            harms, centring = self._rank(prepared)
            if least <= (room := limit - other_bytes - centring):
                return choose_bits(layers, harms, room), harms
        enough = _rounded_up(least + other_bytes + most_centring)
        raise EtprofError(
            f"--max-size: too small for this model, even with 4 bits in every layer. Allow "
            f"{enough}, or choose a smaller model."
        )

    def _rank(self, prepared: Prepared) -> tuple[dict[str, float], int]:
        """Each layer's harm at 4 bits, and the bytes that centring will take."""
        windows = prepared.passages.calibration
        judging = windows[1 :: max(2, len(windows) // _JUDGING_WINDOWS)][:_JUDGING_WINDOWS]
        fitting = [w for w in windows if all(w is not other for other in judging)]
        fitting = fitting[:: max(1, len(fitting) // _FITTING_WINDOWS)][:_FITTING_WINDOWS]
        folder = self._workspace.path("trial", identity([prepared.export]), fitting)
        found = self._workspace.remember(
            "harms",
            (folder.name, judging),
            lambda: self._step(
                "Finding what 4 bits cost in each layer",
                "rank",
                export=prepared.export,
                fitting=fitting,
                judging=judging,
                folder=folder,
            ),
        )
        return found["harms"], found["centring_bytes"]

    def _round(self, prepared: Prepared, bits: Mapping[str, int]) -> Path:
        windows = prepared.passages.calibration
        folder = self._workspace.path("rounded", identity([prepared.export]), windows, bits)
        self._workspace.remember(
            "rounded",
            folder.name,
            lambda: self._step(
                "Rounding",
                "round",
                export=prepared.export,
                windows=windows,
                bits=bits,
                folder=folder,
            ),
        )
        return folder

    def _lower(self, prepared: Prepared, rounded: Path) -> Path:
        constants = _runner_constants(prepared.shape, prepared.tokenizer)
        model = self._workspace.path("lowered", rounded.name, constants) / self._order.model.name
        if not model.exists():
            self._step(
                "Lowering, which takes some minutes",
                "lower",
                export=prepared.export,
                folder=rounded,
                constants=constants,
                model=model,
            )
        return model

    def _try_runner(self, model: Path, tokenizer: Path) -> str:
        try:
            with progress("Trying ExecuTorch's own runner") as advance:
                self._pytorch.language("try_runner", advance, model=model, tokenizer=tokenizer)
        except PyTorchError as error:
            return str(error)
        return ""

    def _step(self, description: str, step: str, **arguments: object) -> Any:
        try:
            with progress(description, 1) as advance:
                return self._pytorch.language(step, advance, **arguments)
        except PyTorchError as error:
            raise EtprofError(
                f'{self._order.source}: the step "{description}" failed ({error}). Check that '
                "ExecuTorch supports this architecture, and that there is enough memory."
            ) from None


def _runner_constants(shape: Shape, tokenizer: Tokenizer) -> dict[str, object]:
    """What ExecuTorch's runner asks a .pte for. Without the ids, it takes its tokenizer's."""
    constants = {
        "get_max_seq_len": shape.tokens_per_call,
        "get_max_context_len": shape.context,
        "get_vocab_size": shape.vocabulary,
        "use_kv_cache": True,
        "use_sdpa_with_kv_cache": True,
        "enable_dynamic_shape": True,
        "get_bos_id": tokenizer.bos_id,
        "get_eos_ids": list(tokenizer.end_ids()) or None,
    }
    return {name: value for name, value in constants.items() if value is not None}


def _rounded_up(size: int) -> str:
    """As --max-size reads it, so that the figure in a message is one that works."""
    unit, name = (1 << 20, "MiB") if size >= 1 << 20 else (1 << 10, "KiB")
    return f"{math.ceil(10 * size / unit) / 10}{name}"
