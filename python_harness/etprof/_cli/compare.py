"""`etprof compare`."""

import io
import math
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etprof._cli._output import FORMAT_OPTION, Output, check_output, default_format, deliver
from etprof._cli._running import (
    CleanUp,
    Inputs,
    MethodName,
    OneDevice,
    Threads,
    check_writable,
    finite,
    with_setup,
)
from etprof._devices.setup import Setup
from etprof._errors import EtprofError

if TYPE_CHECKING:
    from etprof._compare.compare import Side


class Format(str, Enum):
    table = "table"
    json = "json"
    markdown = "markdown"
    html = "html"


_ONE_SIDE = "One side's files"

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


def _percent(text: str, most: float = math.inf) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = math.nan
    if not (0 <= value <= most and math.isfinite(value)):
        bounds = f"from 0 to {most:g}" if math.isfinite(most) else "of 0 or more"
        raise typer.BadParameter(f"give a number {bounds}, such as 10.")
    return value


@with_setup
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
    floor: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=partial(_percent, most=1000),
            help="The noise to assume between single processes. Default: 35.",
        ),
    ] = None,
    form: Annotated[Format | None, FORMAT_OPTION] = None,
    output: Output = None,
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
    clean_up: CleanUp = False,
    before_data: _Data = None,
    after_data: _Data = None,
    before_inputs: _OwnInputs = None,
    after_inputs: _OwnInputs = None,
    before_model: _Model = None,
    after_model: _Model = None,
    before_etrecord: _Record = None,
    after_etrecord: _Record = None,
    *,
    setup: Setup,
) -> None:
    """Show what changed, and whether it is beyond noise.

    Two models take turns in new processes until the answer is clear. A trace is one process.

    Example: etprof compare old.pte new.pte --fail-above 10

    Example: etprof compare old-traces/ new-traces/ --format markdown
    """
    from etprof._compare.judge import Samples, judge
    from etprof._compare.render import render
    from etprof._compare.rules import DEFAULT_FLOOR_PERCENT, Rules
    from etprof._compare.sides import is_model, list_traces, read_traces
    from etprof._jobs.workload import load_workload

    def open_side(
        label: str,
        path: Path,
        data: list[Path] | None,
        own_inputs: Path | None,
        model: Path | None,
        etrecord: Path | None,
    ) -> "Side":
        check_output(
            output, [*list_traces(path), *(data or []), inputs, own_inputs, model, etrecord]
        )
        if not is_model(path):
            if data or own_inputs:
                flag = f"--{label}-{'data' if data else 'inputs'}"
                raise EtprofError(f"{flag} is for a model, and {path} is not one. Leave it out.")
            return read_traces(path, method=method, model=model, etrecord=etrecord)
        if model:
            raise EtprofError(
                f"--{label}-model is for traces, and {path} is a model. Leave it out."
            )
        return load_workload(
            path,
            data=data or [],
            inputs=own_inputs or inputs,
            etrecord=etrecord,
            method=method,
            threads=threads,
        )

    if per_layer and fail_above is None:
        raise EtprofError("--per-layer does nothing without --fail-above. Add that.")
    check_writable(output)
    rules = Rules(fail_above, per_layer, DEFAULT_FLOOR_PERCENT if floor is None else floor)
    old = open_side("before", before, before_data, before_inputs, before_model, before_etrecord)
    new = open_side("after", after, after_data, after_inputs, after_model, after_etrecord)
    if isinstance(old, Samples) and isinstance(new, Samples):
        if inputs or threads:
            flag = "--inputs" if inputs else "--threads"
            raise EtprofError(f"{flag} is for a model, and neither side is one. Leave it out.")
        comparison = judge(old, new, rules, ending=None)
    else:
        from etprof._compare.compare import compare_on
        from etprof._devices.select import select_device, using

        with using(select_device(device, setup), clean_up=clean_up) as chosen:
            chosen.prepare()
            comparison = compare_on(chosen, old, new, rules, time_limit)
    form = form or default_format(Format, output)
    deliver(io.BytesIO(render(comparison, form.value, top)), output)
    if comparison.fails:
        raise typer.Exit(1)
