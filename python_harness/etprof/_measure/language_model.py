"""A language model's files, and the steps that make it ready to be called on a device."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from etprof._analysis.export_files import export_files
from etprof._devices.libraries import calls_of
from etprof._measure import steps
from etprof._measure.launcher import Launcher
from etprof._model.files import ModelFiles
from etprof._model.llm import Llm, read_llm
from etprof._model.program import read_program
from etprof._model.storage import read_data_index

#: The name of the invocation that runs an encoder.
ENCODER = "encoder"


@dataclass(frozen=True)
class LanguageModel:
    model: Path
    data: tuple[Path, ...]
    files: ModelFiles
    llm: Llm

    def calls(self) -> set[str]:
        """The operators and backends that it needs."""
        return calls_of(self.files.program, self._methods)

    def load_step(self, launcher: Launcher, name: str, threads: int) -> steps.Load:
        return launcher.load(name, self.model, self.data, self._methods, threads)

    def prefill_feeder(self, name: str, model: str) -> steps.Feeder:
        """`model` is the name that it was loaded under."""
        llm = self.llm
        padded_to = 0 if llm.dynamic else llm.tokens_per_call
        return self._feeder(name, model, llm.prefill, llm.tokens_per_call, padded_to)

    def decode_feeder(self, name: str, model: str) -> steps.Feeder:
        llm = self.llm
        piece = 1 if llm.cached else llm.tokens_per_call
        return self._feeder(name, model, llm.decode, piece, llm.step_width)

    def _feeder(self, name: str, model: str, method: str, piece: int, width: int) -> steps.Feeder:
        llm = self.llm
        return steps.Feeder(
            name,
            model,
            method,
            embedding=llm.embedding or "",
            encoder=ENCODER if llm.encoder else "",
            positions="each" if llm.position_per_token else "start" if llm.cached else "none",
            piece=piece,
            padded_to=width,
        )

    @property
    def _methods(self) -> list[str]:
        llm = self.llm
        names = (llm.encoder and llm.encoder.method, llm.embedding, llm.prefill, llm.decode)
        return list(dict.fromkeys(name for name in names if name))


def load_language_model(
    model: Path, data: Sequence[Path] = (), etrecord: Path | None = None
) -> LanguageModel:
    program = read_program(model)
    llm = read_llm(program)
    for file in data:
        read_data_index(file)
    return LanguageModel(model, tuple(data), export_files(program, etrecord), llm)
