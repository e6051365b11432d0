"""From a trace file's bytes to checked columns."""

from etprof._trace.columns import Allocations, Capture, Events, Method, Runs, Trace
from etprof._trace.reader import read

__all__ = ["Allocations", "Capture", "Events", "Method", "Runs", "Trace", "read"]
