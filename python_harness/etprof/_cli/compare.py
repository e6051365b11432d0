"""`etprof compare`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from etprof._base.errors import EtprofError
from etprof._cli._accuracy import with_thresholds
from etprof._cli._gate import percent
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
from etprof._cli._text import PANEL, MaxPerplexityRise, Text, TokenizerFile, Window
from etprof._devices.setup import Setup
from etprof._measure.plan import MAX_THREADS, MAX_TOKENS

if TYPE_CHECKING:
    from etprof._analysis.accuracy.thresholds import Thresholds

_ONE_SIDE = "For one side"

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
        *flags, metavar="N", min=least, max=MAX_TOKENS, help=help_text, rich_help_panel=PANEL
    )


@with_thresholds
@with_setup
@with_output()
def command(
    before: _Side,
    after: _Side,
    fail_above: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=percent,
            help="Make it a gate: exit with 1 unless any slowdown is shown to be within this.",
        ),
    ] = None,
    per_layer: Annotated[
        bool, typer.Option("--per-layer", help="Apply --fail-above to each row too.")
    ] = False,
    fail_unclear: Annotated[
        bool | None,
        typer.Option(
            "--fail-unclear/--pass-unclear",
            help="What the gate does if it cannot rule such a slowdown out. Default: fail.",
            show_default=False,
        ),
    ] = None,
    outputs_differ: Annotated[
        bool,
        typer.Option(
            "--outputs-differ",
            help="The models are meant to give other outputs, so that does not fail the gate.",
        ),
    ] = False,
    floor: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=partial(percent, most=1000),
            help="The noise to assume between single processes. Default: 35.",
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="Rows to show in each table; 0 shows all.")
    ] = 15,
    device: OneDevice = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            callback=finite,
            help="For running models. Default: for each size of input, 20 on the host and 120 on a "
            "phone. Language models get six times that, and an unclear gate takes longer.",
        ),
    ] = None,
    inputs: Inputs = None,
    method: MethodName = None,
    threads: Threads = 0,
    llm: Annotated[
        bool,
        typer.Option(
            "--llm", help="Compare two language models' tokens a second.", rich_help_panel=PANEL
        ),
    ] = False,
    prompt_tokens: Annotated[
        int | None, _tokens(1, "The prompt's length.", "-p", "--prompt-tokens")
    ] = None,
    new_tokens: Annotated[
        int | None, _tokens(2, "Tokens to generate.", "-n", "--new-tokens")
    ] = None,
    depth: Annotated[int | None, _tokens(0, "Tokens before the prompt.", "-d", "--depth")] = None,
    text: Text = None,
    window: Window = None,
    tokenizer: TokenizerFile = None,
    max_perplexity_rise: MaxPerplexityRise = None,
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
    thresholds: "Thresholds",
) -> None:
    """Show what changed, and whether it is beyond noise.

    Two models take turns in new processes until the answer is clear, and their outputs are
    compared. --inputs may be a folder of samples, and each range of sizes in it is timed.
    It exits with 1 if a gate fails: --fail-above, or a bound on accuracy.

    Example: etprof compare old.pte new.pte --fail-above 10 --min-sqnr 25

    Example: etprof compare old-llama.pte new-llama.pte --tokenizer tokenizer.json --text book.txt

    Example: etprof compare old-traces/ new-traces/ --format markdown
    """
    from etprof._analysis.accuracy.metric import check_metric
    from etprof._analysis.verdicts.compare_samples import judge
    from etprof._analysis.verdicts.samples import Samples
    from etprof._analysis.verdicts.significance import DEFAULT_FLOOR_PERCENT, Rules
    from etprof._cli._sides import Own, Shared, open_sides, refuse, refuse_small_limit
    from etprof._commands.compare.render import render
    from etprof._devices.select import select_device, using
    from etprof._measure.comparing.compare import compare_on, has_too_few_processes
    from etprof._measure.prompted import Lengths, Prompted, TextChoice

    of_a_gate = {
        "--per-layer": per_layer,
        "--fail-unclear": fail_unclear,
        "--pass-unclear": fail_unclear is False,
        "--outputs-differ": outputs_differ,
    }
    if fail_above is None and (flag := next(filter(of_a_gate.get, of_a_gate), None)):
        raise EtprofError(f"{flag} does nothing without --fail-above. Add that.")
    of_outputs = {
        f"--{name.replace('_', '-')}": value is not None for name, value in vars(thresholds).items()
    }
    has_rise = max_perplexity_rise is not None
    of_a_text = {"--window": window, "--tokenizer": tokenizer, "--max-perplexity-rise": has_rise}
    refuse({} if text else of_a_text, "does nothing without --text")
    lengths = None
    if llm or text or (prompt_tokens, new_tokens, depth) != (None, None, None):
        lengths = Lengths(prompt_tokens, new_tokens, depth or 0)
        given = {"--inputs": inputs or before_inputs or after_inputs, "--method": method}
        of_answers = {flag: of_outputs.pop(flag) for flag in ("--max-kl", "--min-top1")}
        if not text and any(of_answers.values()):
            raise EtprofError("--max-kl and --min-top1 need --text for language models. Add it.")
        refuse(
            {**given, "--per-layer": per_layer, **of_outputs},
            "does not go with --llm, --text, -p, -n or -d",
        )
    output.check([text, tokenizer])
    if thresholds.metric:
        check_metric(thresholds.metric)
    floor = DEFAULT_FLOOR_PERCENT if floor is None else floor
    refuse(
        {"--outputs-differ": outputs_differ and (bool(thresholds) or has_rise)},
        "goes against a bound on the outputs",
    )
    rules = Rules(
        fail_above,
        per_layer,
        floor,
        fail_unclear is not False,
        thresholds,
        outputs_differ=outputs_differ,
        max_perplexity_rise=max_perplexity_rise,
    )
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
    if text and isinstance(old, Prompted) and isinstance(new, Prompted):
        old = TextChoice(text, tokenizer, window).give_to(old, new)
    for traces in (side for side in (old, new) if isinstance(side, Samples)):
        refuse(of_outputs, f"needs two models, and {traces.name} is none")
    if isinstance(old, Samples) and isinstance(new, Samples):
        running = {"--inputs": inputs, "--threads": threads, "--runtime": setup.runtime}
        others = {"--cores": setup.cores, "--library": setup.libraries}
        refuse({**running, **others}, "is for a model, and neither side is one")
        comparison, place = judge(old, new, rules, ending=None), None
        # Few traces can still show a large change either way, and judging them takes no time.
        if comparison.is_under_the_floor:
            refuse_small_limit(rules)
    else:
        for model, other in (old, new), (new, old):
            if isinstance(other, Samples) and has_too_few_processes(model, other):
                refuse_small_limit(rules)
        with using(select_device(device, setup), clean_up=clean_up) as chosen:
            chosen.prepare()
            comparison, place = compare_on(chosen, old, new, rules, time_limit)
    output.write(render(comparison, place, output.form, top))
    if comparison.fails:
        raise typer.Exit(1)
