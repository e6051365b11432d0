"""From a trace file's bytes to checked columns."""

from etprof._trace.columns import Allocations, Events
from etprof._trace.facts import Capture, Context, Generation, Method, Runs, Shapes
from etprof._trace.reader import read
from etprof._trace.trace import Trace

__all__ = [
    "Allocations",
    "Capture",
    "Context",
    "Events",
    "Generation",
    "Method",
    "Runs",
    "Shapes",
    "Trace",
    "read",
]
