"""A text file as windows of token ids, read a part at a time."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._measure.tokenizer import Tokenizer

#: How many characters are tokenized at once.
_PART = 1 << 18
#: Where a text can be cut without changing its tokens much, best first: at the start of a line,
#: and before a word's space.
_CUTS = (re.compile(r"(?s).*\S\n(?=\S)"), re.compile(r"(?s).*\S(?= \S)"))


class TextWindows:
    """Windows of `length` tokens, of which the last may be shorter. They can be read many times.

    If the tokenizer starts a text with a BOS token, that replaces the first token of each window,
    which is never scored. llama.cpp does the same.
    """

    def __init__(self, path: Path, tokenizer: Tokenizer, length: int) -> None:
        self.path = path
        self.length = length
        self.tokenizer = tokenizer
        self.largest_id = -1
        self._count = 0
        for window in self:
            self._count += 1
            self.largest_id = max(self.largest_id, *window)
        if not self._count:
            raise EtprofError(f"{path}: the text has fewer than two tokens. Give a longer one.")

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        tokenizer = self.tokenizer
        start = () if tokenizer.bos_id is None else (tokenizer.bos_id,)
        parts = (tokenizer.encode(part, add_special_tokens=False) for part in _parts(self.path))
        ids = chain(start, chain.from_iterable(parts))
        while len(window := tuple(islice(ids, self.length))) > 1:
            yield start + window[len(start) :]


def _parts(path: Path) -> Iterator[str]:
    """Line ends are read as "\\n" whatever they are, so that every copy of a text scores alike."""
    try:
        if path.exists() and not path.is_file():
            raise EtprofError(f"{path}: the text must be a plain file, since it is read twice.")
        with path.open("rb") as file:
            is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        with path.open(encoding="utf-16" if is_utf16 else "utf-8-sig") as text:
            rest = ""
            while len(part := rest + text.read(_PART - len(rest))) == _PART:
                cuts = (found.end() for cut in _CUTS if (found := cut.match(part)))
                end = next(cuts, _PART)
                yield part[:end]
                rest = part[end:]
            yield part
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot read the text: {error.strerror}. Check the path."
        ) from None
    except UnicodeError:
        raise EtprofError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
