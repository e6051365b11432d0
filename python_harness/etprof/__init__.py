"""Read and explain ExecuTorch traces."""

from typing import TYPE_CHECKING

from etprof._base.errors import EtprofError

if TYPE_CHECKING:
    from etprof._trace import (
        Allocations,
        Capture,
        Context,
        Events,
        Generation,
        Method,
        Runs,
        Trace,
        read,
    )

__all__ = [
    "Allocations",
    "Capture",
    "Context",
    "EtprofError",
    "Events",
    "Generation",
    "Method",
    "Runs",
    "Trace",
    "read",
]


def __getattr__(name: str) -> object:
    # Commands that read no trace should not wait for NumPy.
    if name in __all__:
        from etprof import _trace

        return getattr(_trace, name)
    raise AttributeError(f"module 'etprof' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
