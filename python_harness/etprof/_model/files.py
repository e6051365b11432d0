"""The files that explain a trace. Every report imports this, so it imports no reader."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from etprof._model.program import Program
    from etprof._model.record import Record


@dataclass(frozen=True)
class ModelFiles:
    """A parsed .pte and ETRecord, either optional, which can explain any number of traces."""

    program: Program | None = None
    record: Record | None = None
