"""The trace that `etprof.read` returns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from etprof._trace import frames
from etprof._trace.columns import Columns

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    from numpy.typing import NDArray


class Trace(Columns):
    """Everything that was measured in one file."""

    def __repr__(self) -> str:
        return f"<Trace {self.source}: {len(self.runs):,} runs, {len(self.events):,} events>"

    def units(self) -> NDArray[np.object_]:
        """What each event measures, such as "ns", "gpu_ns", "cycles", "bytes" or "count"."""
        return frames.event_units(self)

    def to_arrow(self) -> pa.Table:
        """The profile events, with their runs' facts. Needs the "frames" extra."""
        return frames.to_arrow(self)

    def to_pandas(self) -> pd.DataFrame:
        """The same table as `to_arrow`, with text as categories. Needs the "frames" extra."""
        return frames.to_pandas(self)
