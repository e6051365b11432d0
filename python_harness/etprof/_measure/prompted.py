"""A language model with a request: to a comparison or a suite, what a workload is otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from etprof._measure.generation import LanguageModel, Request, load_language_model, make_request
from etprof._model.files import ModelFiles


@dataclass(frozen=True)
class Prompted:
    language_model: LanguageModel
    request: Request

    @property
    def model(self) -> Path:
        return self.language_model.model

    @property
    def data(self) -> tuple[Path, ...]:
        return self.language_model.data

    @property
    def files(self) -> ModelFiles:
        return self.language_model.files


@dataclass(frozen=True)
class Lengths:
    """In tokens. None is what fits the model."""

    prompt: int | None = None
    generated: int | None = None
    depth: int = 0


def load_prompted(
    model: Path, data: Sequence[Path], etrecord: Path | None, lengths: Lengths, threads: int
) -> Prompted:
    loaded = load_language_model(model, data, etrecord)
    request = make_request(loaded, lengths.prompt, lengths.generated, lengths.depth, threads)
    return Prompted(loaded, request)


def with_same_lengths(*sides: Prompted) -> list[Prompted]:
    """The shortest prompt and reply of any, since what fits one model may not fit another."""
    prompt = min(len(side.request.prompt) for side in sides)
    tokens = min(side.request.tokens for side in sides)
    return [
        replace(s, request=replace(s.request, prompt=s.request.prompt[:prompt], tokens=tokens))
        for s in sides
    ]
