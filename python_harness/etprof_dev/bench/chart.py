"""The manual's chart: how long a run takes with each profiler, from the benchmark's JSON."""

from typing import Any

_MODELS = {"chain400": "400 tiny operators", "encoder_xnnpack": "a small transformer on XNNPACK"}
# Readable on GitHub's light and dark pages alike.
_TEXT, _OFF, _OURS, _PEER = "#768390", "#8c959f", "#2f81f7", "#d4761f"
_WIDTH, _LABELS, _LONGEST_BAR, _LINE = 720, 190, 410, 24


def draw_chart(results: dict[str, Any]) -> str:
    details = {row["key"]: row["details"] for row in results["rows"]}
    panels = {model: _bars(details[f"on.{model}"]) for model in _MODELS}
    scale = _LONGEST_BAR / max(ratio for bars in panels.values() for _, ratio, _, _ in bars)

    parts, y = [], 0
    for model, bars in panels.items():
        events = details[f"on.{model}"]["events"]
        y += _LINE
        title = f"{model}: {_MODELS[model]}, {events:.0f} events a run"
        parts.append(f'<text x="0" y="{y - 8}" font-weight="600">{title}</text>')
        for label, ratio, ns, colour in bars:
            width = ratio * scale
            parts += [
                f'<text x="{_LABELS - 8}" y="{y + 14}" text-anchor="end">{label}</text>',
                f'<rect x="{_LABELS}" y="{y}" width="{width:.1f}" height="18" fill="{colour}"/>',
                f'<text x="{_LABELS + width + 6:.1f}" y="{y + 14}">'
                f"{ratio:.2f}× ({ns / 1e3:.0f} µs)</text>",
            ]
            y += _LINE
        y += _LINE // 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" role="img" '
        f'viewBox="0 0 {_WIDTH} {y}" font-family="sans-serif" font-size="13" fill="{_TEXT}">\n'
        "<title>Time per inference, as a multiple of ExecuTorch with no tracer</title>\n"
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _bars(times: dict[str, float]) -> list[tuple[str, float, float, str]]:
    subjects = [
        ("ExecuTorch, no tracer", "module_ns", _OFF),
        ("etprof, off", "off_ns", _OURS),
        ("etprof, on", "on_ns", _OURS),
        ("ExecuTorch's ETDumpGen", "etdumpgen_ns", _PEER),
    ]
    return [
        (label, times[key] / times["module_ns"], times[key], colour)
        for label, key, colour in subjects
    ]
