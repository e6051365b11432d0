"""Traces that the tests of several formats use."""

from support.paths import MODELS, TRACES
from support.traces import delegate, event, kernel, op, run, trace_bytes

MINILM = TRACES / "real/minilm_xnnpack.etdump.gz"
MIXED = TRACES / "runtime/mixed_xnnpack.etdump"
LAYERS = TRACES / "explain/layers_xnnpack.etdump"
LAYERS_FILES = {
    "model": MODELS / "layers_xnnpack.pte",
    "etrecord": MODELS / "layers_xnnpack.etrecord",
}
SOUND = sorted(
    path
    for folder in ("runtime", "real", "forms", "backends")
    for path in (TRACES / folder).iterdir()
    if path.suffix not in (".csv", ".json")
)

HOSTILE_NAMES = (
    "\x1b[2J\x1b]0;title\x07\x9b31m",
    "one\r\ntwo\u2028three\u202e",
    "[bold red]markup[/]",
    "</script><script>alert(1)</script><!--",
    '"><img src=x onerror=alert(1)>',
    "{{ 7 * 7 }} ${7 * 7}",
    "=1+1",
    ' @SUM(A1),"-2";+3',
    "\t-1",
    "模型" * 40,
    "x" * 5000,
)


def hostile_trace():
    """Each of HOSTILE_NAMES as a kernel, and all of them in every other place that holds text."""
    text = "".join(HOSTILE_NAMES[:-2])
    value = event(None, 0, 7, delegate_debug_id_str=f"{text} (bytes)")
    kernels = [kernel(name, 1000 + n) for n, name in enumerate(HOSTILE_NAMES)]
    steps = delegate(*kernels, value), op(text, 10)
    runs = [run(*steps, model=model, method=text) for model in (text, "=" + text)]
    return trace_bytes(*runs, labels={"device": text, "app": text})
