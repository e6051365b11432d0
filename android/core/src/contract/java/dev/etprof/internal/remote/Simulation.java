package dev.etprof.internal.remote;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.etprof.internal.FakeMachine;
import dev.etprof.internal.Owner;
import dev.etprof.internal.Settings;
import dev.etprof.internal.SimulatedProcess;
import dev.etprof.internal.Trace;
import dev.etprof.remote.RemoteStatus;
import dev.etprof.spool.RetryLaterException;
import java.io.File;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * A phone on a bad day: the processes of one app, a disk, a clock and a server. It keeps its own
 * record of what happened, from the files' contents, for {@link SimulationTest} to judge.
 */
final class Simulation {
  static final long SPOOL_BYTES = 6 * 4096;
  static final long REQUEST_BYTES = 65536;

  /** A trace that reached the folder. A request is named by its quota of runs. */
  record Spooled(long time, long request, long runs, long bytes, long spoolBytes) {}

  final File folder;
  final FakeMachine.Clocks clocks = new FakeMachine.Clocks();
  final Caps caps;
  final List<Spooled> spooled = new ArrayList<>();
  final Map<String, Trace> received = new HashMap<>();

  /** The names of traces whose upload the app lived to see succeed. */
  final Set<String> acknowledged = new HashSet<>();

  /** The tag of each profiled run in which the app was killed. */
  final List<String> deaths = new ArrayList<>();

  /** The true time. */
  long time;

  boolean diskFull;
  long runsRecorded;
  long furthestClockAhead;
  int earlyRetries;

  /** How often a name came again with other contents. */
  int contradictions;

  private final Random random;
  private final boolean kills;
  private final SimulatedApp[] apps = new SimulatedApp[SimulatedProcess.AT_ONCE];
  private final long trueWallAtStart = clocks.wall;
  private int request = 500;
  private int server;
  private boolean stalling;

  Simulation(File folder, long seed, boolean kills) {
    this.folder = folder;
    this.kills = kills;
    random = new Random(seed);
    // The tightest is the day's runs, the day's bytes or the request's own quotas.
    caps =
        new Caps()
            .withRunsPerDay(seed % 3 == 0 ? 300 : 9000)
            .withBytesPerDay(seed % 3 == 1 ? 20_000 : 200_000)
            .withSpoolBytes(SPOOL_BYTES);
  }

  void live(int events) throws IOException {
    for (int i = 0; i < events; i++) {
      int slot = random.nextInt(apps.length);
      if (apps[slot] == null) {
        apps[slot] = new SimulatedApp(this);
        fetch(apps[slot]);
      }
      happen(slot, random.nextInt(200));
      for (slot = 0; slot < apps.length; slot++) {
        if (apps[slot] != null && !apps[slot].dead) {
          apps[slot].runWhatIsDue();
        }
        if (apps[slot] != null && apps[slot].dead) {
          bury(slot);
        }
      }
    }
  }

  /** Ends both processes, and starts one on a sound disk. It has uploaded nothing yet. */
  SimulatedApp relaunch() throws IOException {
    diskFull = false;
    server = 0;
    for (int slot = 0; slot < apps.length; slot++) {
      close(slot);
    }
    return new SimulatedApp(this);
  }

  private void happen(int slot, int dice) throws IOException {
    SimulatedApp app = apps[slot];
    if (dice < 70) {
      runsRecorded += app.run(random.nextInt(random.nextInt(20) == 0 ? 2000 : 40));
    } else if (dice < 130) {
      pass(random.nextInt(dice < 110 ? 2000 : 60_000));
    } else if (dice < 134) {
      pass(random.nextInt((int) HOURS.toMillis(16)));
    } else if (dice < 150) {
      app.step(app.policy::flush);
    } else if (dice < 158) {
      request += dice < 152 ? 1 + random.nextInt(900) : 0; // the other process hears of it later
      fetch(app);
    } else if (dice < 166) {
      server = random.nextInt(6);
    } else if (dice < 176) {
      diskFull = dice < 168;
    } else if (dice < 180) {
      // Back by up to three days, or right again; and in a world with kills, ahead too.
      long offset = DAYS.toMillis(random.nextInt(kills ? 5 : 4) - 3);
      furthestClockAhead = Math.max(furthestClockAhead, offset);
      clocks.wall = trueWallAtStart + time + offset;
    } else if (dice < 183) {
      Owner adb = new Owner(app.own.capture(), Owner.Rank.ADB);
      adb.start(new Settings());
      app.run(3);
      adb.release();
    } else if (dice < 185) {
      app.own.capture().clear();
    } else if (dice < 187 && (kills || !diskFull)) {
      close(slot);
    } else if (dice < 192 && kills) {
      app.fatal = SimulatedApp.Operation.values()[random.nextInt(4)];
      app.operationsToLive = random.nextInt(3);
    } else if (dice < 195 && kills) {
      String tag = "death " + deaths.size();
      if (dice < 194 && app.own.dieInsideRun(new File(folder, "journal"), tag)) {
        deaths.add(tag);
      }
      bury(slot);
    } else if (dice < 196 && kills) {
      for (int each = 0; each < apps.length; each++) {
        bury(each);
      }
      pass(random.nextInt((int) HOURS.toMillis(8)));
      clocks.reboot();
    }
  }

  private void fetch(SimulatedApp app) {
    Map<String, String> values =
        Fixtures.on("max_runs=" + request, "max_bytes=" + REQUEST_BYTES, "duration_s=200000");
    app.own.capture().setLabel("request", Integer.toString(request));
    app.step(() -> app.policy.apply(new Request(values::get)));
  }

  private void pass(long millis) {
    time += millis;
    clocks.pass(millis);
  }

  private void close(int slot) throws IOException {
    SimulatedApp app = apps[slot];
    if (app != null) {
      app.policy.stopUploads();
      app.policy.close();
      bury(slot);
    }
  }

  private void bury(int slot) throws IOException {
    SimulatedApp app = apps[slot];
    if (app != null) {
      app.dead = true;
      app.die();
      app.own.end();
      apps[slot] = null;
    }
  }

  void spooled(File file) throws IOException {
    Trace trace = Fixtures.read(file);
    long spoolBytes =
        Arrays.stream(file.getParentFile().listFiles())
            .mapToLong(each -> (each.length() + 4095) / 4096 * 4096)
            .sum();
    spooled.add(
        new Spooled(time, trace.sum("request"), trace.inferences(), file.length(), spoolBytes));
  }

  /** The server. While it stalls, life goes on. */
  void receive(SimulatedApp from, File trace) throws IOException {
    earlyRetries += time < from.notBefore ? 1 : 0;
    Trace content = Fixtures.read(trace);
    if (server == 1) {
      throw new IOException("503");
    }
    if (server == 2) {
      from.notBefore = time + 600_000;
      throw new RetryLaterException("429", 600_000, MILLISECONDS);
    }
    if (server == 3 && !stalling) {
      stalling = true;
      live(10);
      stalling = false;
      if (from.dead || random.nextBoolean()) {
        throw new SocketTimeoutException();
      }
    }
    Trace earlier = received.put(trace.getName(), content);
    contradictions += earlier == null || earlier.equals(content) ? 0 : 1;
  }

  long runsOnDisk() throws IOException {
    long runs = 0;
    for (File trace : new File(folder, "traces").listFiles((in, name) -> name.endsWith(".gz"))) {
      runs += trace.length() == 0 ? 0 : Fixtures.read(trace).inferences();
    }
    return runs;
  }

  /** Lets the last process upload all that waits. */
  RemoteStatus drain(SimulatedApp last) throws IOException {
    last.runTasks(Integer.MAX_VALUE);
    last.policy.close();
    last.own.end();
    return last.policy.status();
  }
}
