"""`etprof llm`."""

from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._cli._output import Output, check_destination, trace_to_write, with_output
from etprof._cli._running import (
    CleanUp,
    Data,
    OneDevice,
    Record,
    ThreadCounts,
    Timeout,
    numbers,
    thread_counts,
    with_setup,
)
from etprof._cli._table import Details, Top
from etprof._devices.setup import Setup
from etprof._document.terminal import DEFAULT_TOP
from etprof._measure.plan import (
    DEFAULT_DECODED,
    DEFAULT_PROMPT,
    DEFAULT_TIMEOUT_S,
    MAX_COMBINATIONS,
    MAX_TOKENS,
)


@with_setup
@with_output()
def command(
    model: Annotated[Path, typer.Argument(readable=False, help="A language model's .pte file.")],
    prompt_tokens: Annotated[
        list[str] | None,
        typer.Option(
            "-p",
            "--prompt-tokens",
            metavar="N,...",
            help=f"Lengths of random prompts. Default: {DEFAULT_PROMPT}, or what fits.",
        ),
    ] = None,
    new_tokens: Annotated[
        list[str] | None,
        typer.Option(
            "-n",
            "--new-tokens",
            metavar="N,...",
            help=f"Tokens to generate. Default: {DEFAULT_DECODED}, or what fits.",
        ),
    ] = None,
    depth: Annotated[
        list[str] | None,
        typer.Option(
            "-d",
            "--depth",
            metavar="N,...",
            help="Tokens already in the cache, as in a long chat. Default: 0.",
        ),
    ] = None,
    threads: ThreadCounts = None,
    repeats: Annotated[
        int,
        typer.Option(
            "-r",
            "--repeats",
            min=1,
            max=1000,
            metavar="N",
            help="How many times to measure each combination. The table shows the median.",
        ),
    ] = 5,
    prompt_ids: Annotated[
        str | None, typer.Option(metavar="ID,...", help="The prompt, in place of -p.")
    ] = None,
    prompt: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The prompt, as text. Needs --tokenizer.")
    ] = None,
    tokenizer: Annotated[
        Path | None, typer.Option(metavar="JSON", help="A tokenizer.json. Adds the reply's text.")
    ] = None,
    data: Data = None,
    etrecord: Record = None,
    device: OneDevice = None,
    profile: Annotated[
        bool, typer.Option(help="Also show where the first combination spends its time.")
    ] = True,
    trace: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            parser=trace_to_write,
            help="Where the trace goes. Default: ./MODEL-llm.etdump.",
        ),
    ] = None,
    top: Top = DEFAULT_TOP,
    details: Details = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    clean_up: CleanUp = False,
    *,
    setup: Setup,
    output: Output,
) -> None:
    """Measure a language model's tokens a second and memory, and show where its time goes.

    Every combination of -p, -n, --depth and --threads is measured.

    Example: etprof llm llama.pte -p 128,512 -n 64 --depth 0,1024 --threads 2,4

    Example: etprof llm llama.pte --prompt "Once upon a time" --tokenizer tokenizer.json
    """
    from etprof._commands.llm.render import render_run
    from etprof._commands.llm.run import run_requests
    from etprof._commands.llm.tokenizer import Tokenizer
    from etprof._devices.select import select_device, using
    from etprof._measure.generation import load_language_model, make_request

    if sum(given is not None for given in (prompt_tokens or None, prompt_ids, prompt)) > 1:
        raise EtprofError("-p, --prompt-ids and --prompt each give the prompt. Keep one.")
    if trace and not profile:
        raise EtprofError("--trace does nothing with --no-profile. Leave one out.")
    words = tokenizer and Tokenizer(tokenizer)
    prompts: list[int | list[int] | None]
    if prompt is not None:
        if not words:
            raise EtprofError("--prompt needs --tokenizer. Add it, or give --prompt-ids.")
        prompts = [words.encode(prompt)]
    elif prompt_ids is not None:
        prompts = [numbers("--prompt-ids", [prompt_ids], 0, 1 << 31)]
    else:
        prompts = [*_counts("-p", prompt_tokens, 1)] or [None]
    news: list[int | None] = [*_counts("-n", new_tokens, 1)] or [None]
    depths, counts = _counts("--depth", depth, 0) or [0], thread_counts(threads)
    if (total := len(prompts) * len(news) * len(depths) * len(counts)) > MAX_COMBINATIONS:
        raise EtprofError(f"{total:,} combinations are over {MAX_COMBINATIONS}. Shorten the lists.")
    opened = load_language_model(model, data or [], etrecord)
    requests = [make_request(opened, *each) for each in product(prompts, news, depths, counts)]
    trace = (trace or Path(f"{model.stem}-llm.etdump")) if profile else None
    record = opened.files.record.path if opened.files.record else None
    for written, other in ((trace, None), (output.path, trace)):
        check_destination(written, [model, *opened.data, tokenizer, record, other])
    with using(select_device(device, setup), clean_up=clean_up) as chosen:
        run = run_requests(chosen, opened, requests, repeats, timeout, trace)
    ends = opened.llm.eos_ids
    replies = [words.reply(result.tokens, ends) if words else None for result in run.results]
    output.write(render_run(run, replies, output.form, top, details))


def _counts(flag: str, lists: list[str] | None, least: int) -> list[int]:
    return list(dict.fromkeys(numbers(flag, lists or [], least, MAX_TOKENS)))
