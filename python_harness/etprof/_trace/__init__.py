"""From a trace file's bytes to checked columns."""

from etprof._trace.columns import Allocations, Capture, Events, Method, Runs
from etprof._trace.reader import read
from etprof._trace.trace import Trace

__all__ = ["Allocations", "Capture", "Events", "Method", "Runs", "Trace", "read"]
