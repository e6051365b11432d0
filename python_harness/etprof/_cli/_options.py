"""Building blocks of options: groups that several commands share, and numbers with a unit."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import typer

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


def number_parser(
    unit: str, is_valid: Callable[[float], bool], wanted: str
) -> Callable[[str], float]:
    """Reads a finite number, with or without its unit. `wanted` follows "give" in the error."""

    def parse(text: str) -> float:
        try:
            value = float(text.strip().lower().removesuffix(unit))
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and is_valid(value)):
            raise typer.BadParameter(f"give {wanted}.")
        return value

    return parse
