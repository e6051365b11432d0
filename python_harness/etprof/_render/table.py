"""The report for a terminal."""

from collections.abc import Sequence

from etprof._explain.results import UNPLACED
from etprof._render import ranking
from etprof._render.content import Report, Section
from etprof._render.numbers import measure, plural, shares, size
from etprof._render.ranking import Line
from etprof._render.terminal import DEFAULT_TOP, WIDTH, paragraph, shorten, table

_FEW_CALLS = 3
_LAYER_WIDTH = 30
_INDENT = " " * 8
_MORE = "Add --details for shapes, partitions, layers and source lines, or --top N for more rows."


def render(report: Report, top: int = DEFAULT_TOP, details: bool = False) -> str:
    """Each list shows its `top` slowest entries and sums up the rest; 0 shows all."""
    blocks = [block for each in report.sections for block in _section(each, top, details) if block]
    if not details and any(section.has_operators for section in report.sections):
        blocks.append([_MORE])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _section(section: Section, top: int, details: bool) -> list[list[str]]:
    blocks = [_summary(section), _findings(section)]
    if section.has_operators:
        calls = sum(row.role == "delegate" for row in section.profile.rows)
        events = ranking.event_lines(section, join_calls=bool(top) and calls > _FEW_CALLS)
        blocks.append(_events(section, events, top, details))
        if details:
            blocks += [view(section, top) for view in (_operators, _partitions, _layers, _sources)]
        elif _split(events, top)[1]:
            blocks.append(_operators(section, (top + 1) // 2))
    return [*blocks, _values(section, top), _memory(section, top)]


def _summary(section: Section) -> list[str]:
    profile, time = section.profile, section.time
    context = f" ({', '.join(section.context)})" if section.context else ""
    sentences = [section.title + context]
    if runs := len(profile.runs):
        sentences.append(
            f"{plural(runs, 'run')}: {time(profile.total_ns)} in total, "
            f"{section.per_run(profile.total_ns)} per run"
        )
    phases = []
    if profile.load_ns:
        phases.append(f"load {time(sum(profile.load_ns) / len(profile.load_ns))}")
    if first := section.first_runs:
        phases.append(f"first run {time(first.p50)}")
    if steady := section.steady_runs:
        phases.append(
            f"{'then ' if first else ''}median {time(steady.p50)}, p90 {time(steady.p90)}, "
            f"range {time(steady.min)} to {time(steady.max)}"
        )
    if text := "; ".join(phases):
        sentences.append(text[0].upper() + text[1:])
    if section.has_operators:
        parts = [profile.delegated_ns, profile.total_ns - profile.delegated_ns]
        inside, outside = (
            f"{section.per_run(part)} ({share})"
            for part, share in zip(parts, shares(parts), strict=True)
        )
        sentences.append(f"Per run, inside delegates {inside}, outside delegates {outside}")
    sentences += [f"Note: {note}" for note in section.notes]
    return [line for sentence in sentences for line in paragraph(sentence, rest="  ")]


def _findings(section: Section) -> list[str]:
    lines = []
    for number, finding in enumerate(section.explanation.findings, 1):
        at_stake = section.time(finding.at_stake_ms * 1e6)
        lines += paragraph(f"{at_stake}: {finding.sentence}", f"{number:2}. ", "    ")
        lines += paragraph(finding.evidence, "    ", "    ")
        lines += paragraph(finding.change, "    Try: ", "    ")
    return lines and ["Findings, with the time at stake", *lines]


def _ranked(
    section: Section,
    header: Sequence[str],
    text: Sequence[str],
    entries: Sequence[tuple[int, bool, Sequence[str]]],
    hidden: Sequence[int],
) -> list[str]:
    """Put share and time per run before each entry's cells. The `hidden` times share one line."""
    if hidden:
        cells = [f"({len(hidden):,} more)" if title == text[0] else "" for title in header]
        entries = [*entries, (sum(hidden), False, cells)]
    rows = [
        [share, section.per_run(self_ns, whole_microseconds), *cells]
        for share, (self_ns, whole_microseconds, cells) in zip(
            shares([entry[0] for entry in entries]), entries, strict=True
        )
    ]
    return table(["Share", "Self/run", *header], rows, text)


def _split(lines: list[Line], top: int) -> tuple[list[Line], list[int]]:
    """The lines to show, and the times of the rest. Time that no event explains is never hidden."""
    hidden = [line for line in lines[top:] if line.place != "unexplained"] if top else []
    if len(hidden) < 2:
        return lines, []
    unexplained = [line for line in lines[top:] if line.place == "unexplained"]
    return lines[:top] + unexplained, [line.self_ns for line in hidden]


def _spread(section: Section, line: Line) -> list[str]:
    per_run = line.group.per_run
    return [section.time(value, line.whole_microseconds) for value in (per_run.p50, per_run.p90)]


def _events(section: Section, lines: list[Line], top: int, details: bool) -> list[str]:
    shown, hidden = _split(lines, top)
    entries = []
    for line in shown:
        p50, p90 = _spread(section, line)
        gflops = line.origin and line.origin.gflops
        cells = [
            p50,
            p90 if details else "",
            "" if line.instruction_id is None else str(line.instruction_id),
            line.label,
            "" if details else _short_layer(ranking.layer_text(line.origin)),
            f"{gflops:,.1f}" if details and gflops else "",
        ]
        entries.append((line.self_ns, line.whole_microseconds, cells))
    header = ["p50", "p90", "Instr", "Operator", "Layer", "GFLOP/s"]
    heading, *rows = _ranked(section, header, ["Operator", "Layer"], entries, hidden)
    if not details:
        return ["Operators by self time", heading, *rows, *paragraph(section.placed or "")]
    result = ["Operators by self time", heading]
    for row, line in zip(rows, shown, strict=False):
        result += [row, *_origin(line)]
    return result + rows[len(shown) :]


def _short_layer(text: str) -> str:
    """Leave out the outer modules, which most layers share."""
    if len(text) <= _LAYER_WIDTH:
        return text
    tail = text[1 - _LAYER_WIDTH :].split(".", 1)[-1]
    return ("~…" if text.startswith("~") else "…") + tail


def _origin(line: Line) -> list[str]:
    if not (origin := line.origin):
        return []
    backend = origin.backend if line.place == "unexplained" else None
    where = "  ".join(
        filter(None, [ranking.layer_text(origin), ranking.source_text(origin.source), backend])
    )
    shapes = ranking.shapes_text(origin)
    both = f"{where}  {shapes}".strip()
    texts = [both] if len(_INDENT + both) <= WIDTH else [where, shapes]
    return [shorten(_INDENT + text) for text in texts if text]


def _operators(section: Section, top: int) -> list[str]:
    shown, hidden = _split(ranking.operator_lines(section), top)
    entries = []
    for line in shown:
        calls = line.calls / len(section.profile.runs)
        cells = [
            *_spread(section, line),
            "" if line.place == "framework" else f"{calls:,.{0 if calls.is_integer() else 1}f}",
            line.label,
            {"delegate": "delegate", "portable": "outside"}.get(line.place, ""),
        ]
        entries.append((line.self_ns, line.whole_microseconds, cells))
    header = ["p50", "p90", "Calls", "Type", "Where"]
    return ["By operator type", *_ranked(section, header, ["Type", "Where"], entries, hidden)]


def _partitions(section: Section, top: int) -> list[str]:
    lines = ranking.partition_lines(section)
    if not lines:
        return []
    shown, hidden = _split(lines, top)
    entries = []
    for line in shown:
        cells = [
            *_spread(section, line),
            str(line.instruction_id),
            line.label,
            str(sum(row.role == "kernel" for row in line.group.rows)),
            section.per_run(line.group.unexplained_ns),
        ]
        entries.append((line.self_ns, False, cells))
    outside = section.profile.total_ns - section.profile.delegated_ns
    entries.append((outside, False, ["", "", "", "(outside delegates)", "", ""]))
    header = ["p50", "p90", "Instr", "Partition", "Kernels", "Unexplained"]
    return ["By partition", *_ranked(section, header, ["Partition"], entries, hidden)]


def _layers(section: Section, top: int) -> list[str]:
    entries = [
        (
            layer.self_ns,
            [
                ("~" if layer.inferred_ns else "") + layer.name,
                layer.module,
                ranking.source_text(layer.source),
            ],
        )
        for layer in section.explanation.slowest_layers
    ]
    lines = _roll_up(section, ["Layer", "Module", "Source"], entries, top)
    return lines and [*paragraph(f"By layer. {section.placed or ''}"), *lines]


def _sources(section: Section, top: int) -> list[str]:
    entries = [(s.self_ns, [s.source, s.code]) for s in section.explanation.sources]
    lines = _roll_up(section, ["Source", "Code"], entries, top)
    return lines and ["By source line", *lines]


def _roll_up(
    section: Section,
    header: list[str],
    entries: Sequence[tuple[int, Sequence[str | None]]],
    top: int,
) -> list[str]:
    """The unplaced time always has its line."""
    shown, hidden = [], []
    for rank, (self_ns, cells) in enumerate(entries):
        if not top or rank < top or cells[0] == UNPLACED:
            shown.append((self_ns, False, [cell or "" for cell in cells]))
        else:
            hidden.append(self_ns)
    return _ranked(section, header, header, shown, hidden) if shown else []


def _values(section: Section, top: int) -> list[str]:
    # Units do not compare, so each has its own ranking.
    values = sorted(section.profile.values, key=lambda value: (value.unit, -value.stats.total))
    rows, seen = [], dict[str, int]()
    for value in values:
        seen[value.unit] = seen.get(value.unit, 0) + 1
        if not top or seen[value.unit] <= top:
            spread = [measure(v, value.unit) for v in (value.stats.p50, value.stats.max)]
            rows.append([*spread, f"{value.stats.count:,}", str(value.instruction_id), value.name])
    if len(values) > len(rows):
        rows.append(["", "", "", "", f"({len(values) - len(rows):,} more)"])
    heading = "Backends' own values, which are not added to the times above"
    header = ["p50", "Max", "Count", "Instr", "Name"]
    return [heading, *table(header, rows, ["Name"])] if rows else []


def _memory(section: Section, top: int) -> list[str]:
    uses = section.profile.memory
    rows = [
        [
            *map(size, (u.total_bytes, u.peak_run_bytes, u.largest_bytes)),
            f"{u.allocations:,}",
            u.name,
        ]
        for u in uses[: top or None]
    ]
    if len(uses) > len(rows):
        rows.append(["", "", "", "", f"({len(uses) - len(rows):,} more)"])
    header = ["Total", "Most in a run", "Largest", "Allocations", "Allocator"]
    return ["Memory by allocator", *table(header, rows, ["Allocator"])] if rows else []
