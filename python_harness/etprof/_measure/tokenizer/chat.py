"""Laying a chat out with a model's template, in the dialect of Jinja that Hugging Face uses."""

import json
import re
import time
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from etprof._base.errors import EtprofError
from etprof._measure.tokenizer.config_files import Settings

#: These tags mark the assistant's words for training, and change no text.
_GENERATION_TAG = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")


def render_chat(settings: Settings, text: str, system: str | None) -> str:
    """Without a template, the text is returned as it is."""
    template = settings.chat_template
    if template is None:
        return text
    messages = [{"role": "system", "content": system}] if system is not None else []
    messages.append({"role": "user", "content": text})
    # A template comes with a download, so it runs in a sandbox.
    jinja = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    jinja.filters["tojson"] = _to_json
    jinja.globals.update(raise_exception=_refuse, strftime_now=time.strftime)
    source = _GENERATION_TAG.sub(r"\1\2with\3", template.text)
    try:
        return jinja.from_string(source).render(
            messages=messages,
            tools=None,
            documents=None,
            add_generation_prompt=True,
            **settings.named_tokens,
        )
    except Exception as error:  # A template's expressions can raise anything.
        raise EtprofError(
            f"{template.source}: its chat template fails: {str(error).rstrip('.')}. "
            "Use --no-chat to give the prompt as it is."
        ) from None


def _to_json(value: object, indent: int | None = None, ensure_ascii: bool = False) -> str:
    """Jinja's own filter escapes for HTML."""
    return json.dumps(value, indent=indent, ensure_ascii=ensure_ascii)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
