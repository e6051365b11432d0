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
from etprof._cli._text import PANEL, Text, TokenizerFile, Window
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
            help=f"The most tokens to generate. Default: {DEFAULT_DECODED}, or what fits.",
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
        str | None, typer.Option(metavar="ID,...", help="The prompt as token ids, in place of -p.")
    ] = None,
    prompt: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="What to say to the model. Its reply is shown, up to its end token.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    system: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="A system message to go before --prompt.", rich_help_panel=PANEL
        ),
    ] = None,
    chat: Annotated[
        bool | None,
        typer.Option(
            "--chat/--no-chat",
            help="Whether --prompt goes through the chat template. Default: if there is one.",
            show_default=False,
            rich_help_panel=PANEL,
        ),
    ] = None,
    text: Text = None,
    window: Window = None,
    tokenizer: TokenizerFile = None,
    inputs: Annotated[
        Path | None,
        typer.Option(
            metavar="NPZ",
            help="The input of an encoder that takes features, such as Whisper's. Default: ones.",
        ),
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
    """Measure a language model's speed, memory and perplexity, and show where its time goes.

    Every combination of -p, -n, --depth and --threads is measured.

    Example: etprof llm llama.pte -p 128,512 -n 64 --depth 0,1024 --threads 2,4

    Example: etprof llm llama.pte --tokenizer tokenizer.json --prompt "Why is the sky blue?"

    Example: etprof llm llama.pte --tokenizer tokenizer.json --text article.txt
    """
    from etprof._commands.llm.conversation import encode_prompt, read_reply
    from etprof._commands.llm.render import render_run
    from etprof._commands.llm.run import LlmPlan, run_requests
    from etprof._devices.select import select_device, using
    from etprof._measure.generation import load_language_model, make_request
    from etprof._measure.scoring import read_text
    from etprof._measure.tokenizer import tokenizer_for

    if sum(given is not None for given in (prompt_tokens or None, prompt_ids, prompt)) > 1:
        raise EtprofError("-p, --prompt-ids and --prompt each give the prompt. Keep one.")
    if trace and not profile:
        raise EtprofError("--trace does nothing with --no-profile. Leave one out.")
    if prompt is None and (system is not None or chat is not None):
        raise EtprofError("--system, --chat and --no-chat do nothing without --prompt. Add that.")
    if window and not text:
        raise EtprofError("--window does nothing without --text. Add that.")
    opened = load_language_model(model, data or [], etrecord)
    need = "--prompt" if prompt is not None else "--text" if text else None
    words = tokenizer_for([model], tokenizer, need or "") if need or tokenizer else None

    prompts: list[int | list[int] | None] = [*_counts("-p", prompt_tokens, 1)] or [None]
    if prompt is not None and words:
        prompts = [encode_prompt(words, opened.llm, prompt, system, chat)]
    elif prompt_ids is not None:
        prompts = [numbers("--prompt-ids", [prompt_ids], 0, 1 << 31)]
    news: list[int | None] = [*_counts("-n", new_tokens, 1)] or [None]
    depths, counts = _counts("--depth", depth, 0) or [0], thread_counts(threads)
    if (total := len(prompts) * len(news) * len(depths) * len(counts)) > MAX_COMBINATIONS:
        raise EtprofError(f"{total:,} combinations are over {MAX_COMBINATIONS}. Shorten the lists.")
    # A real question gets a real reply. A benchmark gets as many tokens as it asks for.
    is_real = prompt is not None or inputs is not None
    stop = words.end_ids(opened.llm.eos_ids) if words and is_real else ()
    requests = [
        make_request(opened, *each, stop=stop, features=inputs)
        for each in product(prompts, news, depths, counts)
    ]
    trace = (trace or Path(f"{model.stem}-llm.etdump")) if profile else None
    record = opened.files.record.path if opened.files.record else None
    sources = [model, *opened.data, record, text, inputs, *(words.files if words else ())]
    check_destination(trace, sources)
    output.check([*sources, trace])
    windows = read_text(text, words, [opened], window) if text and words else None

    with using(select_device(device, setup), clean_up=clean_up) as chosen:
        run = run_requests(chosen, opened, LlmPlan(requests, repeats, timeout, trace, windows))
    if text and not is_real and prompt_ids is None:
        words = None  # The tokenizer was given for the text, and the prompt is random.
    replies = [read_reply(words, opened.llm, each) if words else None for each in run.results]
    output.write(render_run(run, replies, output.form, top, details))


def _counts(flag: str, lists: list[str] | None, least: int) -> list[int]:
    return list(dict.fromkeys(numbers(flag, lists or [], least, MAX_TOKENS)))
