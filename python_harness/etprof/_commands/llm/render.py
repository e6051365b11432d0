"""What `etprof llm` found, for people and as JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from etprof._analysis.stats import median
from etprof._base.units import duration, plural, size
from etprof._commands.llm.run import LlmRun
from etprof._document import formats
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Heading,
    Note,
    Panel,
    Paragraph,
    Table,
    TableRow,
)
from etprof._document.report.build import render
from etprof._measure.arrays import Array
from etprof._measure.describe import cores_line, device_line
from etprof._measure.generation import Generated
from etprof._model.llm import Llm

VERSION = 1

_COLUMNS = (
    Column("Prompt"),
    Column("New"),
    Column("Depth"),
    Column("Threads"),
    Column("First token"),
    Column("Prefill tok/s"),
    Column("Decode tok/s"),
    Column("Load", minor=True),
    Column("Peak memory", minor=True),
)


def render_run(
    run: LlmRun, replies: Sequence[str | None], form: str, top: int, details: bool
) -> bytes:
    """`replies` has the text of each result, if there is a tokenizer."""
    if form == "json":
        return (json.dumps(_as_json(run, replies), indent=2) + "\n").encode()
    blocks = [*_summary(run), *_replies(run, replies)]
    if run.report:
        profiled = Heading(f"Profiled into {run.trace}: {_label(run.results[0])}")
        return render(run.report, form, top, details, before=[*blocks, profiled])
    return formats.render(Document(f"{run.model.model.name} on {run.device}", blocks), form)


def _summary(run: LlmRun) -> Iterator[Block]:
    yield Heading(f"{run.model.model.name}: {_describe(run.model.llm)}")
    yield Paragraph(f"On {device_line(run.device, run.info, run.conditions.runtime)}")
    if cores := cores_line(run.conditions):
        yield Paragraph(cores)
    yield Table(_COLUMNS, [_row(result) for result in run.results])
    repeats = len(run.results[0].times_ns)
    spread = " ± their standard deviation" if repeats > 1 else ""
    yield Paragraph(f"Profiling off: medians of {plural(repeats, 'repeat')}{spread}.", "muted")
    yield from map(Note, run.conditions.caveats(max(result.threads for result in run.results)))


def _describe(llm: Llm) -> str:
    facts = ["KV cache" if llm.cached else "no KV cache"]
    if llm.context:
        facts.append(f"context {llm.context:,}")
    facts.append(f"{'up to ' * llm.dynamic}{plural(llm.tokens_per_call, 'token')} a call")
    return ", ".join([*facts, f"vocabulary {llm.vocabulary:,}"])


def _row(result: Generated) -> TableRow:
    request, ttft_ns, memory = result.request, median(result.ttft_ns), result.memory
    counts = (len(request.prompt), request.tokens, request.depth, result.threads)
    return TableRow(
        [
            *(Cell(f"{count:,}", count) for count in counts),
            Cell(duration(ttft_ns), ttft_ns),
            _rate(result.prefill_tokens_per_s),
            _rate(result.decode_tokens_per_s),
            Cell(duration(result.load_ns), result.load_ns),
            Cell(size(memory.peak_bytes), memory.peak_bytes) if memory else "",
        ]
    )


def _rate(rates: Array | None) -> Cell:
    if rates is None:
        return Cell("")
    usual, deviation = median(rates), _deviation(rates)
    digits = 0 if usual >= 1000 else 1 if usual >= 10 else 2
    spread = "" if deviation is None else f" ± {deviation:,.{digits}f}"
    return Cell(f"{usual:,.{digits}f}{spread}", usual)


def _deviation(rates: Array | None) -> float | None:
    return None if rates is None or len(rates) < 2 else float(rates.std(ddof=1))


def _label(result: Generated) -> str:
    request = result.request
    return (
        f"a prompt of {len(request.prompt):,} at depth {request.depth:,}, "
        f"on {plural(result.threads, 'thread')}"
    )


def _replies(run: LlmRun, replies: Sequence[str | None]) -> Iterator[Block]:
    """Each different reply once."""
    said: dict[str, Generated] = {}
    for reply, result in zip(replies, run.results, strict=True):
        if reply is not None:
            said.setdefault(reply, result)
    for reply, result in said.items():
        lines = [line for line in reply.splitlines() if line.strip()] or ["(It ended at once.)"]
        which = f" of {result.request.tokens:,} to {_label(result)}" if len(said) > 1 else ""
        yield Panel(f"Reply{which}", [Paragraph(line) for line in lines])


def _as_json(run: LlmRun, replies: Sequence[str | None]) -> dict[str, object]:
    return {
        "version": VERSION,
        "model": str(run.model.model),
        "context": run.model.llm.context,
        "device": {"name": run.device, **asdict(run.info)},
        "runtime": run.conditions.runtime,
        "conditions": asdict(run.conditions),
        "results": [_result_as_json(*pair) for pair in zip(run.results, replies, strict=True)],
        "trace": run.trace and str(run.trace),
        "report": run.report and json.loads(render(run.report, "json")),
    }


def _result_as_json(result: Generated, reply: str | None) -> dict[str, object]:
    decode = result.decode_tokens_per_s
    return {
        "prompt_tokens": len(result.request.prompt),
        "generated_tokens": len(result.tokens),
        "depth": result.request.depth,
        "threads": result.threads,
        "repeats": len(result.times_ns),
        "ttft_ns": round(median(result.ttft_ns)),
        "prefill_tokens_per_s": median(result.prefill_tokens_per_s),
        "prefill_tokens_per_s_stddev": _deviation(result.prefill_tokens_per_s),
        "decode_tokens_per_s": None if decode is None else median(decode),
        "decode_tokens_per_s_stddev": _deviation(decode),
        "start_up_ns": result.start_up_ns,
        "load_ns": result.load_ns,
        "memory": result.memory and asdict(result.memory),
        "tokens": result.tokens,
        "text": reply,
    }
