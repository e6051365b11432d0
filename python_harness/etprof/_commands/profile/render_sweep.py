"""A sweep as a table, Markdown, a page or JSON."""

import json
from dataclasses import asdict

from etprof._commands.profile.sweep import Sweep
from etprof._document import formats
from etprof._measure.timing import Timing

JSON_VERSION = 1


def render_sweep(sweep: Sweep, form: str) -> bytes:
    if form != "json":
        return formats.render(sweep.document(text_bars=form != "html"), form)
    points = [
        {
            "inputs": result.point.inputs,
            "trace": str(result.point.trace),
            "timing": asdict(Timing.of(result.measured)),
            "memory": result.memory and asdict(result.memory),
        }
        for result in sweep.results
    ]
    content = {"version": JSON_VERSION, "conditions": asdict(sweep.conditions), "points": points}
    return f"{json.dumps(content, indent=2)}\n".encode()
