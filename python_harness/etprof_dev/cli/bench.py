"""`etprof bench`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from etprof_dev.bench import GROUPS


def command(
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GROUP",
            help=f"Measure these rows alone: {', '.join(GROUPS)}. Can be repeated.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="Where the JSON goes, instead of build/bench.json."),
    ] = None,
    chart: Annotated[Path | None, typer.Option(help="Also draw the 'on' rows as an SVG.")] = None,
    real_models: Annotated[
        Path | None,
        typer.Option(
            file_okay=False,
            resolve_path=True,
            help="A folder with resnet18_xnnpack and minilm_xnnpack, each as .pte and .npz.",
        ),
    ] = None,
    torch_python: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False,
            envvar="ETPROF_TORCH_PYTHON",
            help="A Python with PyTorch and ExecuTorch, to measure Inspector.",
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Few rounds: checks the benchmark, not the targets.")
    ] = False,
) -> None:
    """Measure what profiling costs, side by side with ExecuTorch's own tools. Needs a checkout.

    A missed target is marked in the table and does not change the exit status.

    Example: python harness bench --only on --chart overhead.svg
    """
    from etprof._base.console import note
    from etprof._base.errors import EtprofError
    from etprof._base.files import write_atomically
    from etprof._base.project import build_dir
    from etprof_dev.bench.chart import draw_chart
    from etprof_dev.bench.figures import Settings
    from etprof_dev.bench.groups import measure_groups
    from etprof_dev.bench.recording import check_pretrained
    from etprof_dev.bench.results import print_table, to_json

    for flag, path, suffix in ("-o", output, ".json"), ("--chart", chart, ".svg"):
        if path and path.suffix.lower() != suffix:
            raise EtprofError(f"{flag} {path}: this file's name must end in {suffix}. Rename it.")
    if chart and only and "on" not in only:
        raise EtprofError("--chart draws the rows of the group 'on'. Add --only on.")
    if torch_python and not torch_python.exists():
        raise EtprofError(f"--torch-python {torch_python} does not exist. Give a Python's path.")
    if real_models:
        check_pretrained(real_models)
    settings = Settings(real_models, torch_python and torch_python.absolute(), quick)
    figures = measure_groups(only or [], settings)
    print_table(figures)
    results = to_json(figures, settings)
    output = output or build_dir() / "bench.json"
    write_atomically(output, json.dumps(results, indent=2) + "\n")
    note(f"Wrote {output}")
    if chart:
        write_atomically(chart, draw_chart(results))
        note(f"Wrote {chart}")
