"""The three kinds of tokenizer file, each read by its maker's library."""

import base64
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._base.files import read_bytes
from etprof._measure.tokenizer.config_files import Settings

#: The largest in common use, Gemma's, has 33 MB.
_MAX_BYTES = 128 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_TIKTOKEN_LINE = re.compile(rb"\s*[A-Za-z0-9+/]+=* \d+\s*\n")


class Vocabulary(Protocol):
    size: int
    bos_id: int | None
    special_tokens: Mapping[str, int]

    def encode(self, text: str, add_special_tokens: bool) -> list[int]: ...

    def decode(self, ids: list[int]) -> str: ...

    def has(self, id: int) -> bool: ...


def read_vocabulary(path: Path, settings: Settings) -> Vocabulary:
    """The content decides, since both SentencePiece and tiktoken use the name tokenizer.model."""
    content = read_bytes(path, "tokenizer", _MAX_BYTES).removeprefix(_BYTE_ORDER_MARK)
    require_extra("tokenizer", "Reading a tokenizer")
    if content.startswith(b"version https://git-lfs"):
        raise EtprofError(f"{path}: only a Git LFS pointer. Run `git lfs pull`, or download it.")
    kind: type[_HuggingFace | _SentencePiece | _Tiktoken]
    if re.match(rb'\s*\{\s*["}]', content):
        kind, name = _HuggingFace, "a tokenizer.json"
    elif _TIKTOKEN_LINE.match(content):
        kind, name = _Tiktoken, "a tiktoken file"
    else:
        kind, name = _SentencePiece, "a tokenizer.json, a tiktoken file or a SentencePiece model"
    try:
        with _without_standard_error():
            return kind(content, settings)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        reason = " ".join(str(error).split())[:300].rstrip(".")
        raise EtprofError(
            f"{path}: cannot be read as {name}: {reason}. Give the tokenizer that came with the "
            "model."
        ) from None


@contextmanager
def _without_standard_error() -> Iterator[None]:
    """Rust prints a backtrace for a panic, before Python gets the exception."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


class _HuggingFace:
    def __init__(self, content: bytes, settings: Settings) -> None:
        import tokenizers

        self._library = library = tokenizers.Tokenizer.from_str(content.decode())
        library.no_padding()
        library.no_truncation()
        added = library.get_added_tokens_decoder().items()
        self.size: int = library.get_vocab_size()
        self.special_tokens: Mapping[str, int] = {t.content: id for id, t in added if t.special}
        self.bos_id = self._added_first()

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return list(self._library.encode(text, add_special_tokens=add_special_tokens).ids)

    def decode(self, ids: list[int]) -> str:
        return str(self._library.decode(ids, skip_special_tokens=False))

    def has(self, id: int) -> bool:
        return self._library.id_to_token(id) is not None

    def _added_first(self) -> int | None:
        """Only its post-processor knows whether a special token goes before the text."""
        sample = self._library.encode("", add_special_tokens=False)
        sample.pad(1, pad_id=self.size)
        first = self._library.post_process(sample).ids[0]
        return None if first == self.size else int(first)


class _SentencePiece:
    def __init__(self, content: bytes, settings: Settings) -> None:
        import sentencepiece

        self._library = library = sentencepiece.SentencePieceProcessor()
        library.LoadFromSerializedProto(content)
        self._pieces: int = library.GetPieceSize()
        controls = [id for id in range(self._pieces) if library.IsControl(id)]
        special = {library.IdToPiece(id): id for id in controls} | dict(settings.added_tokens)
        self.special_tokens: Mapping[str, int] = special
        self._names = {id: name for name, id in special.items()}
        self.size = max([self._pieces, *(id + 1 for id in self._names)])
        has_bos = library.bos_id() >= 0 and settings.add_bos_token is not False
        self.bos_id: int | None = library.bos_id() if has_bos else None
        longest_first = sorted(special, key=len, reverse=True)
        self._special = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        ids = [self.bos_id] if add_special_tokens and self.bos_id is not None else []
        # The library reads a special token's name as plain text.
        for place, part in enumerate(self._special.split(text)):
            ids += [self.special_tokens[part]] if place % 2 else self._library.EncodeAsIds(part)
        return ids

    def decode(self, ids: list[int]) -> str:
        text = ""
        plain: list[int] = []
        for id in ids:
            if id in self._names:
                text, plain = text + self._library.DecodeIds(plain) + self._names[id], []
            else:
                plain.append(id)
        return text + str(self._library.DecodeIds(plain))

    def has(self, id: int) -> bool:
        return id < self._pieces or id in self._names


class _Family(NamedTuple):
    """What a tiktoken file leaves out."""

    pattern: str  #: It cuts the text into words, within which tokens are merged.
    special_tokens: Mapping[int, str]  #: By their distance from the end of the file's tokens.
    starts_with_bos: bool = False


_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_SIGN = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_GPT2_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_LLAMA3_WORDS = (
    rf"{_CONTRACTION}|{_SIGN}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"
)
_O200K_WORDS = (
    rf"{_SIGN}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_SIGN}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"
)
_TEXT_MARKS = {0: "<|begin_of_text|>", 1: "<|end_of_text|>"}
_LLAMA3 = _Family(
    _LLAMA3_WORDS,
    _TEXT_MARKS
    | {6: "<|start_header_id|>", 7: "<|end_header_id|>", 8: "<|eom_id|>", 9: "<|eot_id|>"},
    starts_with_bos=True,
)
#: By the number of tokens in the file. Any other is read as Llama 3's, as ExecuTorch does.
_FAMILIES = {
    50_256: _Family(_GPT2_WORDS, {0: "<|endoftext|>"}),
    50_257: _Family(_GPT2_WORDS, {0: "<|endoftext|>", 1: "<|startoftranscript|>"}),
    100_256: _Family(_LLAMA3_WORDS, {1: "<|endoftext|>"}),
    151_643: _Family(
        _LLAMA3_WORDS.replace("{1,3}", ""), {0: "<|endoftext|>", 1: "<|im_start|>", 2: "<|im_end|>"}
    ),
    199_998: _Family(_O200K_WORDS, {1: "<|endoftext|>"}),
    200_000: _Family(
        _O200K_WORDS,
        _TEXT_MARKS | {5: "<|header_start|>", 6: "<|header_end|>", 7: "<|eom|>", 8: "<|eot|>"},
        starts_with_bos=True,
    ),
}


class _Tiktoken:
    def __init__(self, content: bytes, settings: Settings) -> None:
        import tiktoken

        # The library's own reader keeps a copy of each path's first content, and would go stale.
        lines = map(bytes.split, filter(bytes.strip, content.splitlines()))
        ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
        if any(bytes([byte]) not in ranks for byte in range(256)):
            raise ValueError("it lacks some of the 256 single bytes, so it was probably cut short")
        family = _FAMILIES.get(len(ranks), _LLAMA3)
        usual = {name: len(ranks) + place for place, name in family.special_tokens.items()}
        special = dict(settings.added_tokens) or usual
        self.special_tokens: Mapping[str, int] = special
        self._library = tiktoken.Encoding(
            "etprof", pat_str=family.pattern, mergeable_ranks=ranks, special_tokens=special
        )
        self._ids = {*ranks.values(), *special.values()}
        self.size = max(self._ids) + 1
        has_bos = family.starts_with_bos and settings.add_bos_token is not False
        self.bos_id = special.get("<|begin_of_text|>") if has_bos else None

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        start = [self.bos_id] if add_special_tokens and self.bos_id is not None else []
        return start + self._library.encode(text, allowed_special="all")

    def decode(self, ids: list[int]) -> str:
        return self._library.decode(ids)

    def has(self, id: int) -> bool:
        return id in self._ids
