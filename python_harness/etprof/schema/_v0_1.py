"""The layout of ExecuTorch 0.1, where it differs from the current one. It is only read."""

from dataclasses import dataclass

from etprof.schema import current
from etprof.schema._fields import Int32, UInt32, UInt64


@dataclass
class ProfileEvent:
    name: str | None = None
    chain_index: Int32 = 0
    instruction_id: Int32 = -1
    delegate_debug_id_int: Int32 = -1
    delegate_debug_id_str: str | None = None
    delegate_debug_metadata: str | None = None
    start_time: UInt64 = 0
    end_time: UInt64 = 0


@dataclass
class SkippedDebugEvent:
    pass


@dataclass
class Event:
    profile_event: ProfileEvent | None
    allocation_event: current.AllocationEvent | None
    debug_event: SkippedDebugEvent | None


@dataclass
class RunData:
    name: str
    allocators: list[current.Allocator]
    events: list[Event]


@dataclass
class ETDump:
    version: UInt32
    run_data: list[RunData]


def upgrade(dump: ETDump) -> current.ETDump:
    """The same trace in the current layout, without its debug events."""
    return current.ETDump(dump.version, [_upgrade_run(run) for run in dump.run_data])


def _upgrade_run(run: RunData) -> current.RunData:
    events = [_upgrade_event(event) for event in run.events if event.debug_event is None]
    return current.RunData(run.name, allocators=run.allocators, events=events)


def _upgrade_event(event: Event) -> current.Event:
    if event.profile_event is None:
        return current.Event(allocation_event=event.allocation_event)
    profile_event = current.ProfileEvent(**vars(event.profile_event))
    if (text := event.profile_event.delegate_debug_metadata) is not None:
        profile_event.delegate_debug_metadata = text.encode(errors="surrogateescape")
    return current.Event(profile_event, event.allocation_event)
