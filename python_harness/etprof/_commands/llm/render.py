"""What `etprof llm` found, for people: the main figures first, then the chart, then the details."""

from collections.abc import Iterator, Sequence

from etprof._analysis.stats import median
from etprof._base.units import duration, plural, size
from etprof._commands.llm.as_json import as_json
from etprof._commands.llm.conversation import ReplyText
from etprof._commands.llm.run import LlmRun, standard_deviation
from etprof._document import formats
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Figure,
    Figures,
    Heading,
    Note,
    Panel,
    Paragraph,
    Table,
    TableRow,
)
from etprof._document.llm_quality import perplexity_figure, what_was_scored
from etprof._document.report.build import render
from etprof._document.report.llm import cost_by_position
from etprof._measure.arrays import Array
from etprof._measure.describe import cores_line, device_line
from etprof._measure.generation import Generated
from etprof._model.llm import Llm

_SETTINGS = ("Prompt", "New", "Depth", "Threads")
_DEVIATIONS = Paragraph("± is the standard deviation between repeats.", "muted")
#: Repeats that differ by more than this ratio get a note.
_STEADY_SPREAD = 1.5


def render_run(
    run: LlmRun, replies: Sequence[ReplyText | None], form: str, top: int, details: bool
) -> bytes:
    """`replies` has the text of each result, if there is a tokenizer."""
    if form == "json":
        return formats.json_bytes(as_json(run, replies))
    name, report = run.model.model.name, run.report
    blocks = [*_answer(run), *_replies(run, replies)]
    if len(run.results) > 1:
        blocks.append(Panel("Every combination", [_combinations(run), _DEVIATIONS]))
    for section in report.sections if report else ():
        blocks += cost_by_position(section, details)
    blocks.append(_circumstances(run))
    if report is None:
        return formats.render(Document(f"{name} on {run.device}", blocks), form)
    profiled = Heading(f"Profiled into {run.plan.trace}: {_label(run.results[0])}")
    return render(report, form, top, details, before=[*blocks, profiled])


def _answer(run: LlmRun) -> Iterator[Block]:
    first, conditions = run.results[0], run.conditions
    yield Heading(f"{run.model.model.name} on {run.device}")
    yield Figures(list(_figures(run)))
    facts = [
        f"Medians of {plural(len(first.times_ns), 'repeat')} with profiling off, for "
        f"{plural(len(first.tokens), 'new token')} after {_label(first)}.",
        what_was_scored(run.score, run.plan.text.path) if run.score and run.plan.text else "",
    ]
    yield Paragraph(" ".join(filter(None, facts)), "muted")
    totals = [result.times_ns.sum(axis=1) for result in run.results]
    if (spread := max(each.max() / each.min() for each in totals)) > _STEADY_SPREAD:
        yield Note(
            f"The slowest repeat took {spread:.1f} times as long as the fastest, so the device was "
            "probably busy or throttling."
        )
    yield from map(Note, conditions.caveats(max(result.threads for result in run.results)))


def _circumstances(run: LlmRun) -> Panel:
    lines = [
        f"The model: {_describe(run.model.llm)}",
        f"On {device_line(run.device, run.info, run.conditions.runtime)}",
        cores_line(run.conditions),
    ]
    return Panel("", [Paragraph(line, "muted") for line in lines if line])


def _figures(run: LlmRun) -> Iterator[Figure]:
    first = run.results[0]
    if (decode := first.decode_tokens_per_s) is not None:
        extremes = f"repeats: {_per_second(decode.min())} to {_per_second(decode.max())}"
        rate = f"{_per_second(median(decode))} tok/s"
        yield Figure("Decode", rate, extremes if len(decode) > 1 else "")
    prefill = f"prefill {_per_second(median(first.prefill_tokens_per_s))} tok/s"
    detail = "with the encoder" if _takes_features(run) else prefill
    yield Figure("First token", duration(median(first.ttft_ns)), detail)
    if run.score:
        yield perplexity_figure(run.score)
    load = duration(first.load_ns)
    if first.memory:
        yield Figure("Peak memory", size(first.memory.peak_bytes), f"loaded in {load}")
    else:
        yield Figure("Load", load)


def _describe(llm: Llm) -> str:
    facts = [f"an encoder of {llm.encoder.input}"] if llm.encoder else []
    facts.append("KV cache" if llm.cached else "no KV cache")
    if llm.context:
        facts.append(f"context {llm.context:,}")
    facts.append(f"{'up to ' * llm.dynamic}{plural(llm.tokens_per_call, 'token')} a call")
    return ", ".join([*facts, f"vocabulary {llm.vocabulary:,}"])


def _settings(result: Generated) -> tuple[int, int, int, int]:
    return len(result.request.prompt), len(result.tokens), result.request.depth, result.threads


def _combinations(run: LlmRun) -> Table:
    """A narrow page keeps the settings that vary, and the decode rate."""
    values = zip(*map(_settings, run.results), strict=True)
    columns = [
        *(Column(t, minor=len(set(v)) == 1) for t, v in zip(_SETTINGS, values, strict=True)),
        Column("Decode tok/s"),
        Column("First token"),
        *(Column(title, minor=True) for title in ("Prefill tok/s", "Load", "Peak memory")),
    ]
    return Table(columns, [_row(run, result) for result in run.results])


def _row(run: LlmRun, result: Generated) -> TableRow:
    ttft_ns, memory = median(result.ttft_ns), result.memory
    return TableRow(
        [
            *(Cell(f"{count:,}", count) for count in _settings(result)),
            _rate(result.decode_tokens_per_s),
            Cell(duration(ttft_ns), ttft_ns),
            _rate(None if _takes_features(run) else result.prefill_tokens_per_s),
            Cell(duration(result.load_ns), result.load_ns),
            Cell(size(memory.peak_bytes), memory.peak_bytes) if memory else "",
        ]
    )


def _takes_features(run: LlmRun) -> bool:
    """Then the time to the first token goes to the features, and gives no rate of tokens."""
    encoder = run.model.llm.encoder
    return encoder is not None and not encoder.takes_tokens


def _per_second(rate: float, like: float | None = None) -> str:
    like = rate if like is None else like
    return f"{rate:,.{0 if like >= 100 else 1 if like >= 10 else 2}f}"


def _rate(rates: Array | None) -> Cell:
    if rates is None:
        return Cell("")
    usual, deviation = median(rates), standard_deviation(rates)
    spread = "" if deviation is None else f" ± {_per_second(deviation, like=usual)}"
    return Cell(_per_second(usual) + spread, usual)


def _label(result: Generated) -> str:
    request = result.request
    return (
        f"a prompt of {len(request.prompt):,} at depth {request.depth:,} "
        f"on {plural(result.threads, 'thread')}"
    )


def _replies(run: LlmRun, replies: Sequence[ReplyText | None]) -> Iterator[Block]:
    """Each different reply once."""
    said: dict[ReplyText, Generated] = {}
    for reply, result in zip(replies, run.results, strict=True):
        if reply is not None:
            said.setdefault(reply, result)
    for reply, result in said.items():
        lines = [Paragraph(line) for line in reply.text.splitlines() if line.strip()]
        which = f" of {result.request.tokens:,} to {_label(result)}" if len(said) > 1 else ""
        yield Panel(f"Reply{which}", [*lines, Paragraph(f"({reply.remark})", "muted")])
