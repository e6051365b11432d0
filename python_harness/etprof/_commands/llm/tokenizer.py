"""Text to ids and back, with a Hugging Face tokenizer.json."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra


class Tokenizer:
    def __init__(self, path: Path) -> None:
        require_extra("tokenizer", "Reading a tokenizer")
        import tokenizers

        try:
            self._tokenizer = tokenizers.Tokenizer.from_str(path.read_text("utf-8-sig"))
        except OSError as error:
            raise EtprofError(
                f"{path}: cannot read the tokenizer: {error.strerror}. Check the path."
            ) from None
        except Exception:  # the library has no class of its own
            raise EtprofError(
                f"{path}: not a whole tokenizer.json. Give that file from the model's Hugging Face "
                "repository; for another kind of tokenizer, give --prompt-ids."
            ) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def encode(self, text: str) -> list[int]:
        try:
            ids: list[int] = self._tokenizer.encode(text).ids
        except Exception as error:
            raise EtprofError(f"--prompt cannot be tokenized: {error}. Check its text.") from None
        if not ids:
            raise EtprofError("--prompt has no tokens. Give it some text.")
        return ids

    def reply(self, ids: Sequence[int], eos_ids: Sequence[int]) -> str:
        """Up to the first token that ends a reply."""
        return str(self._tokenizer.decode(list(takewhile(lambda id: id not in eos_ids, ids))))
