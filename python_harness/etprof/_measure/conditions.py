"""What a time was measured under: the runtime, the cores and the heat."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakSet

from etprof._base.console import progress
from etprof._base.units import plural
from etprof._devices.cores import Core, to_ranges
from etprof._devices.interface import Device

_POLL_S = 3.0
#: Many devices keep their last step of frequency for short bursts, so a little below is normal.
_HELD_BACK = 0.8

#: A suite must not wait before each test for a phone that its charger keeps warm.
_would_not_cool: "WeakSet[Device]" = WeakSet()


@dataclass(frozen=True)
class CoreUse:
    number: int
    max_khz: int | None
    limit_before_khz: int | None
    limit_after_khz: int | None

    def was_held_back(self) -> bool:
        before, after = self.limit_before_khz, self.limit_after_khz
        if before is None or after is None:
            return False
        return after < before or before < _HELD_BACK * (self.max_khz or 0)


@dataclass(frozen=True)
class OfficialThreads:
    """The thread count that a class of the official Android library would choose."""

    class_name: str
    threads: int


@dataclass(frozen=True)
class Conditions:
    """Its fields are keys of results' JSON, so they must keep their names."""

    runtime: str
    pinned_to: tuple[int, ...]  #: empty without --cores
    cores: tuple[CoreUse, ...]  #: where the runs were allowed
    thermal_before: str | None  #: after any wait
    thermal_after: str | None
    waited_s: float
    throttled: bool
    #: Only for a phone, and only if the user left the thread count to etprof.
    official_threads: OfficialThreads | None = None

    def caveats(self, threads: int = 0) -> list[str]:
        """Reasons why times that were measured on `threads` threads may not be the usual ones."""
        found = []
        if (official := self.official_threads) and threads not in (0, official.threads):
            found.append(
                f"This ran on {plural(threads, 'thread')}. On this phone, the official library's "
                f"{official.class_name} would use {official.threads}. To measure that, add "
                f"--threads-like {official.class_name}."
            )
        if 0 < len(self.pinned_to) < threads:
            found.append("There were more threads than cores, so they waited for each other.")
        allowed = tuple(core.number for core in self.cores)
        if self.pinned_to and allowed != self.pinned_to:
            found.append(
                f"The system ran it on cores {to_ranges(allowed)}, not on "
                f"{to_ranges(self.pinned_to)}."
            )
        if _is_hot(self.thermal_before):
            wait = f", after a wait of {self.waited_s:.0f} s" if self.waited_s else ""
            found.append(f"The thermal state was {self.thermal_before} at the start{wait}.")
        if _is_hot(self.thermal_after):
            found.append(
                f"The thermal state was {self.thermal_after} afterwards, so the device throttled. "
                "Let it cool."
            )
        if held := [core for core in self.cores if core.was_held_back()]:
            limit = min(min(c.limit_before_khz or 0, c.limit_after_khz or 0) for c in held)
            found.append(
                f"Cores {to_ranges(core.number for core in held)} were throttled, to as little as "
                f"{limit / 1e6:.2f} GHz. Let the device cool, and switch battery saving off."
            )
        return found


@dataclass(frozen=True)
class Before:
    """A device's state once it has been given time to cool."""

    thermal_state: str | None
    waited_s: float
    cores: Sequence[Core]

    def and_after(
        self,
        runtime: str,
        pinned_to: tuple[int, ...],
        thermal_state: str | None,
        allowed: Sequence[Core],
    ) -> Conditions:
        limits = {core.number: core.limit_khz for core in self.cores}
        uses = tuple(
            CoreUse(c.number, c.max_khz, limits.get(c.number), c.limit_khz) for c in allowed
        )
        hot = _is_hot(self.thermal_state) or _is_hot(thermal_state)
        throttled = hot or any(use.was_held_back() for use in uses)
        return Conditions(
            runtime, pinned_to, uses, self.thermal_state, thermal_state, self.waited_s, throttled
        )


def let_cool(device: Device, state: str | None) -> tuple[str | None, float]:
    """Wait up to --cool-down for a device in this state. Returns its state then, and the wait."""
    limit_s = device.setup.cool_down_s
    if not _is_hot(state):
        _would_not_cool.discard(device)
    if not _is_hot(state) or not limit_s or device in _would_not_cool:
        return state, 0.0
    start = time.monotonic()
    with progress(f"{device.name}: thermal state {state}; waiting up to {limit_s:g} s to cool"):
        while _is_hot(state) and (left := start + limit_s - time.monotonic()) > 0:
            time.sleep(min(_POLL_S, left))
            state = device.describe().thermal_state
    if _is_hot(state):
        _would_not_cool.add(device)
    return state, round(time.monotonic() - start, 1)


def _is_hot(state: str | None) -> bool:
    return state not in (None, "none")
