"""The options that the commands which run models share."""

import inspect
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from etprof._base.errors import EtprofError
from etprof._cli._options import option_group
from etprof._devices.setup import DEFAULT_COOL_DOWN_S, OfficialClass, Runtime, Setup
from etprof._measure.plan import MAX_THREADS, MAX_TIMEOUT_S

_MAX_CORES = 1024
_SETUP_PANEL = "How it runs"


def finite(value: float | None) -> float | None:
    """A range check lets `nan` through, and a gate above nan would never fail."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a number.")
    return value


OneDevice = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="D",
        help="host, android, a serial or HOST:PORT. Default: the phone that ANDROID_SERIAL names, "
        "else the attached one, else host.",
    ),
]
CleanUp = Annotated[
    bool, typer.Option("--clean-up", help="Afterwards, remove what was put on the phone.")
]
Inputs = Annotated[
    Path | None,
    typer.Option(metavar="NPZ", help="Arrays named input0, input1, ... Default: ones."),
]
MethodName = Annotated[
    str | None,
    typer.Option("--method", help="The model's method. Default: forward, or the model's only one."),
]
Threads = Annotated[
    int,
    typer.Option(
        min=0, max=MAX_THREADS, help="The number of threads. With 0, one for each fast core."
    ),
]
ThreadCounts = Annotated[
    list[str] | None,
    typer.Option(
        "--threads",
        metavar="N,...",
        help="One or more thread counts. With 0, one thread for each fast core.",
    ),
]
Data = Annotated[
    list[Path] | None,
    typer.Option("--data", metavar="PTD", help="The model's weights. Repeatable."),
]
Record = Annotated[
    Path | None,
    typer.Option("--etrecord", metavar="FILE", help="Adds layers. Default: beside the model."),
]
Timeout = Annotated[
    float,
    typer.Option(
        min=1, max=MAX_TIMEOUT_S, callback=finite, metavar="SECONDS", help="For each process."
    ),
]
RuntimeChoice = Annotated[
    Runtime | None,
    typer.Option(
        case_sensitive=False,
        help="The AAR, or the same C++ with nothing to install. Default: native.",
        rich_help_panel=_SETUP_PANEL,
    ),
]
TorchPython = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="The Python that exported the model. Default: ETPROF_TORCH_PYTHON, or this one.",
        rich_help_panel=_SETUP_PANEL,
    ),
]


def numbers(flag: str, lists: Sequence[str], least: int, most: int) -> list[int]:
    """The numbers of an option that may be repeated, and that takes "1,2,4" or "[1, 2, 4]"."""
    found = []
    for text in lists:
        for word in re.split(r"\s*,\s*|\s+", text.strip("[] \t\r\n").removesuffix(",")):
            if not (re.fullmatch(r"\+?[0-9]{1,12}", word) and least <= int(word) <= most):
                raise EtprofError(
                    f"{flag}: {word[:40]!r} is not a whole number from {least} to {most:,}. "
                    "Give one, or several with commas between."
                )
            found.append(int(word))
    return found


def thread_counts(lists: Sequence[str] | None) -> list[int]:
    return list(dict.fromkeys(numbers("--threads", lists or ["0"], 0, MAX_THREADS)))


def _setup(
    runtime: RuntimeChoice = None,
    cores: Annotated[
        str | None,
        typer.Option(
            metavar="fast|all|LIST",
            help="Pin the run to these cores, such as 4-7.",
            rich_help_panel=_SETUP_PANEL,
        ),
    ] = None,
    library: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE.so",
            help="Your own kernels or backend. Repeatable.",
            rich_help_panel=_SETUP_PANEL,
        ),
    ] = None,
    python: TorchPython = None,
    cool_down: Annotated[
        float,
        typer.Option(
            min=0,
            max=MAX_TIMEOUT_S,
            callback=finite,
            metavar="SECONDS",
            help="The longest wait for a hot phone.",
            rich_help_panel=_SETUP_PANEL,
        ),
    ] = DEFAULT_COOL_DOWN_S,
    threads_like: Annotated[
        OfficialClass | None,
        typer.Option(
            case_sensitive=False,
            metavar="Module|LlmModule",
            help="Default to the thread count that this class of the official library would take.",
            rich_help_panel=_SETUP_PANEL,
        ),
    ] = None,
) -> Setup:
    chosen = None if cores is None else _parse_cores(cores)
    libraries = tuple(dict.fromkeys(library or ()))
    return Setup(runtime, chosen, libraries, python, cool_down, threads_like)


def _parse_cores(text: str) -> str | tuple[int, ...]:
    if (name := text.strip().lower()) in ("fast", "all"):
        return name
    cores: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,4})(?:\s*-\s*([0-9]{1,4}))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span or span[-1] >= _MAX_CORES:
            raise EtprofError(f"--cores {text}: give fast, all, or cores' numbers such as 0,4-7.")
        cores.update(span)
    return tuple(sorted(cores))


def _setup_without_python(**options: Any) -> Setup:
    return _setup(**options)


_setup_without_python.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [each for each in inspect.signature(_setup).parameters.values() if each.name != "python"]
)

#: Gives a command these options, as its argument `setup`.
with_setup = option_group("setup", _setup_without_python)
#: The same and --python, for a command that also starts the user's PyTorch.
with_pytorch_setup = option_group("setup", _setup)
