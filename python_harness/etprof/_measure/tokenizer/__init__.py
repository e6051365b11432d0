"""Text to token ids and back, as a model's own users do it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._measure.tokenizer.config_files import FILES, Settings, read_settings
from etprof._measure.tokenizer.formats import Vocabulary, read_vocabulary

#: In a model's folder, best first.
_TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "*.tiktoken",
)
#: Special tokens that end a reply in every model that has them.
_END_TOKENS = (
    "</s>",
    "<eos>",
    "<end_of_turn>",
    "<|endoftext|>",
    "<|im_end|>",
    "<|end_of_text|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|eom|>",
)


class Tokenizer:
    def __init__(self, path: Path, vocabulary: Vocabulary, settings: Settings) -> None:
        self.path = path
        self._vocabulary = vocabulary
        self._settings = settings

    @property
    def files(self) -> list[Path]:
        """All that it was read from."""
        return [self.path, *filter(Path.is_file, map(self.path.with_name, FILES))]

    @property
    def size(self) -> int:
        return self._vocabulary.size

    @property
    def bos_id(self) -> int | None:
        """The token that `encode` puts before every text, if it does."""
        return self._vocabulary.bos_id

    @property
    def has_chat_template(self) -> bool:
        return self._settings.chat_template is not None

    def encode(self, text: str, *, add_special_tokens: bool = True) -> list[int]:
        try:
            return self._vocabulary.encode(text, add_special_tokens)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in a Rust library is no Exception.
            raise EtprofError(
                f"{self.path}: it cannot tokenize the text: {error}. Check the text."
            ) from None

    def decode(self, ids: Sequence[int], *, keep_special_tokens: bool = False) -> str:
        """Leaves out the ids that the tokenizer lacks."""
        hidden = set() if keep_special_tokens else set(self._vocabulary.special_tokens.values())
        return self._vocabulary.decode([id for id in ids if id not in hidden and self.has(id)])

    def has(self, id: int) -> bool:
        return self._vocabulary.has(id)

    def is_formatted(self, text: str) -> bool:
        """Whether the text starts with a special token, as a chat that is already laid out does."""
        return text.lstrip().startswith(tuple(self._vocabulary.special_tokens))

    def chat_prompt(self, text: str, system: str | None = None) -> list[int]:
        """The ids of a chat in which the user has said `text`, and the model is to answer."""
        from etprof._measure.tokenizer.chat import render_chat

        # The template writes every special token itself.
        return self.encode(render_chat(self._settings, text, system), add_special_tokens=False)

    def end_ids(self, stated_by_model: Collection[int] = ()) -> tuple[int, ...]:
        """The ids that end a reply."""
        special = self._vocabulary.special_tokens
        names = (*_END_TOKENS, self._settings.named_tokens.get("eos_token", ""))
        known = {special[name] for name in names if name in special} | set(self._settings.eos_ids)
        # An export's metadata is typed by hand, and another model's end id is plain text here.
        stated = {id for id in stated_by_model if not known or id in special.values()}
        return tuple(sorted(known | stated))


def load_tokenizer(path: Path) -> Tokenizer:
    """`path` is a tokenizer's file, or a model's folder. Settings are read from beside the file."""
    if path.is_dir():
        found = next(
            (file for pattern in _TOKENIZER_FILES for file in sorted(path.glob(pattern))), None
        )
        if found is None:
            raise EtprofError(
                f"{path}: the folder has no tokenizer.json or the like. Name the tokenizer's file."
            )
        path = found
    settings = read_settings(path.parent)
    return Tokenizer(path, read_vocabulary(path, settings), settings)


def tokenizer_for(models: Sequence[Path], given: Path | None, need: str) -> Tokenizer:
    """The given one, or else the one that `tune` left beside a model. `need` asked for it."""
    beside = (model.with_suffix(".tokenizer") for model in models)
    path = given or next(filter(Path.is_dir, beside), None)
    if path is None:
        raise EtprofError(f"{need} needs --tokenizer. Give the one that came with the model.")
    return load_tokenizer(path)
