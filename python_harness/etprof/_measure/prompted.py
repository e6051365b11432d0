"""A language model and the prompt to run it with, for a comparison or a suite."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from etprof._measure.generation import LanguageModel, Request, load_language_model, make_request
from etprof._measure.scoring import read_text
from etprof._measure.text import TextWindows
from etprof._measure.tokenizer import tokenizer_for
from etprof._model.files import ModelFiles


@dataclass(frozen=True)
class Prompted:
    language_model: LanguageModel
    request: Request
    text: TextWindows | None = None  #: If set, its predictions are scored on this too.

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
    """Counts of tokens. None asks for what fits the model."""

    prompt: int | None = None
    generated: int | None = None
    depth: int = 0


@dataclass(frozen=True)
class TextChoice:
    """A text to score, as the user named it."""

    path: Path
    tokenizer: Path | None  #: None takes the one that `tune` left beside a model.
    window: int | None  #: None takes the shortest context of the models.

    def give_to(self, side: Prompted, *others: Prompted) -> Prompted:
        """The side with this text, in windows that also fit the others."""
        models = [each.language_model for each in (side, *others)]
        tokenizer = tokenizer_for([each.model for each in models], self.tokenizer, "--text")
        return replace(side, text=read_text(self.path, tokenizer, models, self.window))


def load_prompted(
    model: Path, data: Sequence[Path], etrecord: Path | None, lengths: Lengths, threads: int
) -> Prompted:
    loaded = load_language_model(model, data, etrecord)
    request = make_request(loaded, lengths.prompt, lengths.generated, lengths.depth, threads)
    return Prompted(loaded, request)


def with_same_lengths(*sides: Prompted) -> list[Prompted]:
    """Cut all prompts and replies to the shortest, since one model may have less room."""
    prompt = min(len(side.request.prompt) for side in sides)
    tokens = min(side.request.tokens for side in sides)
    return [
        replace(s, request=replace(s.request, prompt=s.request.prompt[:prompt], tokens=tokens))
        for s in sides
    ]
