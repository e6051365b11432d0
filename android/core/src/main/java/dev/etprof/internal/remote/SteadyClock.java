package dev.etprof.internal.remote;

import dev.etprof.internal.Machine;

/**
 * Time for quotas, which setting the device's clock does not move.
 *
 * <p>Between reboots it follows the uptime. Across one, only the wall clock can say how long the
 * device was off, and it is believed only as far as it is ahead of where it has ever been. So a
 * clock that goes back and returns adds nothing.
 */
final class SteadyClock {
  long now;
  String bootId = "";
  long uptime;

  /** The latest that the wall clock could show now, had it never been set back. */
  long latestWall;

  void start(Machine machine) {
    now = latestWall = Math.max(0, machine.wallMillis());
    bootId = machine.bootId();
    uptime = machine.uptimeMillis();
  }

  void advance(Machine machine) {
    long wall = machine.wallMillis();
    long newUptime = machine.uptimeMillis();
    boolean sameBoot = bootId.equals(machine.bootId());
    long passed = Math.max(0, sameBoot ? newUptime - uptime : wall - latestWall);
    now += passed;
    latestWall = Math.max(latestWall + passed, wall);
    bootId = machine.bootId();
    uptime = newUptime;
  }
}
