"""`etprof compare`."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from etprof._base.errors import EtprofError
from etprof._cli._output import Output, with_output
from etprof._cli._running import (
    CleanUp,
    Inputs,
    MethodName,
    OneDevice,
    Threads,
    finite,
    with_setup,
)
from etprof._devices.setup import Setup
from etprof._measure.plan import MAX_THREADS, MAX_TOKENS

_ONE_SIDE = "For one side"
_LLM = "Language models"

_Side = Annotated[
    Path, typer.Argument(readable=False, help="A model to run, a trace, or a folder of traces.")
]
_Data = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="PTD", help="That model's weights. Repeatable.", rich_help_panel=_ONE_SIDE
    ),
]
_OwnInputs = Annotated[
    Path | None,
    typer.Option(metavar="NPZ", help="In place of --inputs.", rich_help_panel=_ONE_SIDE),
]
_Model = Annotated[
    Path | None,
    typer.Option(metavar="PTE", help="The model of those traces.", rich_help_panel=_ONE_SIDE),
]
_Record = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Default: beside the model.", rich_help_panel=_ONE_SIDE),
]
_OwnThreads = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=0,
        max=MAX_THREADS,
        help="In place of --threads.",
        rich_help_panel=_ONE_SIDE,
    ),
]


def _tokens(least: int, meaning: str, *flags: str) -> Any:
    help_text = f"{meaning} Implies --llm."
    return typer.Option(
        *flags, metavar="N", min=least, max=MAX_TOKENS, help=help_text, rich_help_panel=_LLM
    )


def _percent(text: str, most: float = math.inf) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = math.nan
    if not (0 <= value <= most and math.isfinite(value)):
        bounds = f"from 0 to {most:g}" if math.isfinite(most) else "of 0 or more"
        raise typer.BadParameter(f"give a number {bounds}, such as 10.")
    return value


def _decibels(text: str) -> float:
    try:
        value = float(text.strip().lower().removesuffix("db"))
    except ValueError:
        value = math.nan
    if not -300 < value <= 300:
        raise typer.BadParameter("give a number of decibels up to 300, such as 25.")
    return value


@with_setup
@with_output()
def command(
    before: _Side,
    after: _Side,
    fail_above: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=_percent,
            help="Exit with 1 on a slowdown that is above this and beyond noise.",
        ),
    ] = None,
    per_layer: Annotated[
        bool, typer.Option("--per-layer", help="Apply --fail-above to each row too.")
    ] = False,
    fail_unclear: Annotated[
        bool,
        typer.Option(
            "--fail-unclear", help="Also exit with 1 if such a slowdown cannot be ruled out."
        ),
    ] = False,
    min_sqnr: Annotated[
        float | None,
        typer.Option(
            metavar="DB",
            parser=_decibels,
            help="For two models: exit with 1 if an output's signal-to-noise ratio is under this.",
        ),
    ] = None,
    floor: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=partial(_percent, most=1000),
            help="The noise to assume between single processes. Default: 35.",
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="Rows in a table or Markdown; 0 shows all.")
    ] = 15,
    device: OneDevice = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            callback=finite,
            help="For running models. Default: 20 on the host, 120 on a phone.",
        ),
    ] = None,
    inputs: Inputs = None,
    method: MethodName = None,
    threads: Threads = 0,
    llm: Annotated[
        bool,
        typer.Option(
            "--llm", help="Compare two language models' tokens a second.", rich_help_panel=_LLM
        ),
    ] = False,
    prompt_tokens: Annotated[
        int | None, _tokens(1, "The prompt's length.", "-p", "--prompt-tokens")
    ] = None,
    new_tokens: Annotated[
        int | None, _tokens(2, "Tokens to generate.", "-n", "--new-tokens")
    ] = None,
    depth: Annotated[int | None, _tokens(0, "Tokens before the prompt.", "-d", "--depth")] = None,
    clean_up: CleanUp = False,
    before_data: _Data = None,
    after_data: _Data = None,
    before_inputs: _OwnInputs = None,
    after_inputs: _OwnInputs = None,
    before_model: _Model = None,
    after_model: _Model = None,
    before_etrecord: _Record = None,
    after_etrecord: _Record = None,
    before_threads: _OwnThreads = None,
    after_threads: _OwnThreads = None,
    *,
    setup: Setup,
    output: Output,
) -> None:
    """Show what changed, and whether it is beyond noise.

    Two models take turns in new processes until the answer is clear, and their outputs are
    compared. --inputs may be a folder of samples.

    Example: etprof compare old.pte new.pte --fail-above 10 --min-sqnr 25

    Example: etprof compare old-llama.pte new-llama.pte -p 128 -n 32

    Example: etprof compare old-traces/ new-traces/ --format markdown
    """
    from etprof._analysis.accuracy.thresholds import Thresholds
    from etprof._analysis.verdicts.judge import judge
    from etprof._analysis.verdicts.rules import DEFAULT_FLOOR_PERCENT, Rules
    from etprof._analysis.verdicts.samples import Samples
    from etprof._cli._sides import Own, Shared, open_sides, refuse
    from etprof._commands.compare.render import render
    from etprof._devices.select import select_device, using
    from etprof._measure.comparing.compare import compare_on
    from etprof._measure.prompted import Lengths

    if (per_layer or fail_unclear) and fail_above is None:
        flag = "--per-layer" if per_layer else "--fail-unclear"
        raise EtprofError(f"{flag} does nothing without --fail-above. Add that.")
    lengths = None
    if llm or (prompt_tokens, new_tokens, depth) != (None, None, None):
        lengths = Lengths(prompt_tokens, new_tokens, depth or 0)
        given = {"--inputs": inputs or before_inputs or after_inputs, "--method": method}
        gates = {"--per-layer": per_layer, "--min-sqnr": min_sqnr is not None}
        refuse({**given, **gates}, "does not go with --llm, -p, -n or -d")
    output.check([])
    floor = DEFAULT_FLOOR_PERCENT if floor is None else floor
    rules = Rules(fail_above, per_layer, floor, fail_unclear, Thresholds(min_sqnr))
    old, new = open_sides(
        Own(
            "before",
            before,
            before_data or [],
            before_inputs,
            before_model,
            before_etrecord,
            before_threads,
        ),
        Own(
            "after",
            after,
            after_data or [],
            after_inputs,
            after_model,
            after_etrecord,
            after_threads,
        ),
        Shared(inputs, method, threads, lengths, output.path),
    )
    for traces in (side for side in (old, new) if isinstance(side, Samples)):
        refuse({"--min-sqnr": min_sqnr is not None}, f"needs two models, and {traces.name} is none")
    if isinstance(old, Samples) and isinstance(new, Samples):
        running = {"--inputs": inputs, "--threads": threads, "--runtime": setup.runtime}
        others = {"--cores": setup.cores, "--library": setup.libraries, "--python": setup.python}
        refuse({**running, **others}, "is for a model, and neither side is one")
        comparison, place = judge(old, new, rules, ending=None), None
    else:
        with using(select_device(device, setup), clean_up=clean_up) as chosen:
            chosen.prepare()
            comparison, place = compare_on(chosen, old, new, rules, time_limit)
    output.write(render(comparison, place, output.form, top))
    if comparison.fails:
        raise typer.Exit(1)
