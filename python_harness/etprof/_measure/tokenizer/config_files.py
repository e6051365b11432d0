"""What the files beside a tokenizer say, as a Hugging Face repository has them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from etprof._base.errors import EtprofError
from etprof._base.files import read_bytes

_TOKENIZER_CONFIG = "tokenizer_config.json"
_GENERATION_CONFIG = "generation_config.json"
_CHAT_TEMPLATE = "chat_template.jinja"
FILES = (_TOKENIZER_CONFIG, _GENERATION_CONFIG, _CHAT_TEMPLATE)

_MAX_BYTES = 16 << 20
_Content = TypeVar("_Content", bound=BaseModel)


@dataclass(frozen=True)
class ChatTemplate:
    source: Path
    text: str


@dataclass(frozen=True)
class Settings:
    chat_template: ChatTemplate | None
    named_tokens: Mapping[str, str]  #: Such as "eos_token", for the template.
    added_tokens: Mapping[str, int]  #: Those that SentencePiece and tiktoken files lack.
    add_bos_token: bool | None
    eos_ids: tuple[int, ...]


class _Token(BaseModel):
    content: str


class _NamedTemplate(BaseModel):
    name: str
    template: str


class _TokenizerConfig(BaseModel):
    chat_template: str | list[_NamedTemplate] | None = None
    bos_token: str | _Token | None = None
    eos_token: str | _Token | None = None
    unk_token: str | _Token | None = None
    pad_token: str | _Token | None = None
    added_tokens_decoder: dict[int, _Token] = {}
    add_bos_token: bool | None = None


class _GenerationConfig(BaseModel):
    eos_token_id: int | list[int] | None = None


def read_settings(folder: Path) -> Settings:
    config_file = folder / _TOKENIZER_CONFIG
    config = _read(config_file, _TokenizerConfig)
    ends = _read(folder / _GENERATION_CONFIG, _GenerationConfig).eos_token_id
    named = {
        name: token if isinstance(token, str) else token.content
        for name, token in config
        if isinstance(token, str | _Token) and name.endswith("_token")
    }
    return Settings(
        _chat_template(config_file, config),
        named,
        {token.content: id for id, token in config.added_tokens_decoder.items()},
        config.add_bos_token,
        (ends,) if isinstance(ends, int) else tuple(ends or ()),
    )


def _chat_template(config_file: Path, config: _TokenizerConfig) -> ChatTemplate | None:
    own_file = config_file.with_name(_CHAT_TEMPLATE)
    if own_file.is_file():
        return ChatTemplate(own_file, _text(own_file))
    text = config.chat_template
    if isinstance(text, list):
        text = next((each.template for each in text if each.name == "default"), None)
    return ChatTemplate(config_file, text) if text else None


def _read(path: Path, content: type[_Content]) -> _Content:
    try:
        return content.model_validate_json(_text(path)) if path.is_file() else content()
    except ValidationError as error:
        first = error.errors()[0]
        place = f"{first['loc'][0]}: " if first["loc"] else ""
        raise EtprofError(
            f"{path}: {place}{first['msg']}. Download the file again, or move it away."
        ) from None


def _text(path: Path) -> str:
    try:
        return read_bytes(path, "tokenizer's settings", _MAX_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EtprofError(f"{path}: not UTF-8 text. Download the file again.") from None
