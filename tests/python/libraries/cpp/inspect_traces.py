"""Run under PyTorch's Python: prints, as JSON, what Inspector finds in each trace given."""

import json
import sys

from executorch.devtools import Inspector
from executorch.devtools.inspector import TimeScale


def timed_events(path):
    inspector = Inspector(etdump_path=path, target_time_scale=TimeScale.NS)
    return [
        [block.name, event.name, event._instruction_id, event.perf_data.raw]
        for block in inspector.event_blocks
        for event in block.events
        if event.perf_data
    ]


print(json.dumps([timed_events(path) for path in sys.argv[1:]]))
