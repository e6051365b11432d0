"""Groups of options that several commands share, each read into one value."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def option_group(name: str, read: Callable[..., object]) -> Callable[[Command], Command]:
    """Give a command the options that `read` declares, and its result as the argument `name`."""
    shared = inspect.signature(read).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(*arguments: Any, **options: Any) -> None:
            value = read(**{key: options.pop(key) for key in shared if key in options})
            command(*arguments, **options, **{name: value})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [*own, *(p.replace(kind=p.KEYWORD_ONLY) for p in shared.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
