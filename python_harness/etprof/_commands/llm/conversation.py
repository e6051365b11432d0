"""From the user's words to a prompt's ids, and from a reply's ids back to words."""

from dataclasses import dataclass
from itertools import takewhile

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._measure.generation import Generated
from etprof._measure.tokenizer import Tokenizer
from etprof._model.llm import Llm


@dataclass(frozen=True)
class ReplyText:
    text: str
    #: How the reply ended, or why its text is not whole.
    remark: str


def encode_prompt(
    tokenizer: Tokenizer, llm: Llm, text: str, system: str | None, chat: bool | None
) -> list[int]:
    """`chat` says whether to apply the chat template. None applies it where there is one."""
    if not text.strip():
        raise EtprofError("--prompt has no tokens. Give it some text.")
    if (chat or system is not None) and not tokenizer.has_chat_template:
        raise EtprofError(
            f"{'--chat' if chat else '--system'} needs a chat template, and {tokenizer.path} has "
            "none beside it. Put the model's tokenizer_config.json or chat_template.jinja there."
        )
    if system is not None and chat is False:
        raise EtprofError("--system does nothing with --no-chat. Leave one out.")
    is_plain = chat is None and not (tokenizer.is_formatted(text) or llm.encoder)
    if chat or system is not None or (is_plain and tokenizer.has_chat_template):
        return tokenizer.chat_prompt(text, system)
    if is_plain:
        note(f"{tokenizer.path} has no chat template beside it, so the prompt is given as it is.")
    if llm.encoder and not llm.encoder.takes_tokens:
        return tokenizer.encode(text, add_special_tokens=False)
    ids = tokenizer.encode(text)
    if ids[:2] == [tokenizer.bos_id] * 2:  # The user wrote it too.
        del ids[0]
    # T5's encoder expects an end token, which a SentencePiece file does not add.
    ends = tokenizer.end_ids(llm.eos_ids) if llm.encoder else ()
    if ends and not set(ids[-1:]) & set(ends):
        ids.append(ends[0])
    if not ids:
        raise EtprofError("--prompt has no tokens. Give it some text.")
    return ids


def read_reply(tokenizer: Tokenizer, llm: Llm, generated: Generated) -> ReplyText:
    ends = tokenizer.end_ids(llm.eos_ids)
    ids = list(takewhile(lambda id: id not in ends, generated.tokens))
    text = tokenizer.decode(ids)
    if not text.strip():
        text = tokenizer.decode(ids, keep_special_tokens=True)
    if lacking := [id for id in ids if not tokenizer.has(id)]:
        remark = (
            f"{tokenizer.path} lacks {len(lacking):,} of the reply's {len(ids):,} ids, such as "
            f"{lacking[0]}. It has {tokenizer.size:,} tokens, and the model has "
            f"{llm.vocabulary:,}. Give the model's own tokenizer."
        )
    elif len(ids) == len(generated.tokens):
        remark = f"Cut off at {len(ids):,} tokens, before the model ended it. -n allows more."
    elif ids:
        remark = f"The model ended it after {len(ids):,} tokens."
    else:
        remark = "The model's first token was its end token."
    return ReplyText(text, remark)
