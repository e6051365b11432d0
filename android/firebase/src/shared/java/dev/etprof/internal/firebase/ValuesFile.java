package dev.etprof.internal.firebase;

import dev.etprof.internal.Machine;
import dev.etprof.internal.Platform;
import dev.etprof.internal.remote.Steering;
import dev.etprof.remote.RemoteValues;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Carries our keys from the app's main process, which is the only one that Firebase supports, to
 * its other processes.
 */
final class ValuesFile {
  private static final long READ_SECONDS = 30;
  private static final String MISSING =
      "Firebase runs only in the app's main process, which has passed on no values. Call"
          + " FirebaseProfiling.start there too.";

  private final File file;

  ValuesFile(File folder) {
    file = new File(folder, "values");
  }

  boolean exists() {
    return file.exists();
  }

  void write(Properties values) {
    try {
      if (!values.equals(read())) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        values.store(bytes, null);
        Machine machine = new Machine();
        File partial = new File(file + ".partial");
        machine.write(partial, bytes.toByteArray());
        machine.rename(partial, file);
      }
    } catch (IOException e) {
      delete(); // Other processes then stop, instead of following old values.
    }
  }

  void delete() {
    file.delete();
  }

  /** Applies the file's values now, and again whenever they have changed. */
  void follow(Steering profiling, ScheduledExecutorService worker) {
    final Future<?> reads =
        worker.scheduleWithFixedDelay(new Reader(profiling), 0, READ_SECONDS, TimeUnit.SECONDS);
    profiling.onClose(
        new Runnable() {
          @Override
          public void run() {
            reads.cancel(false);
          }
        });
  }

  /** Returns null if there is no file that can be read. */
  private Properties read() {
    try (InputStream in = new FileInputStream(file)) {
      Properties values = new Properties();
      values.load(in);
      return values;
    } catch (IOException | IllegalArgumentException e) {
      return null;
    }
  }

  private final class Reader implements Runnable, RemoteValues {
    private final Steering profiling;

    /** Null if the file was missing. It starts empty, which no written file is. */
    private Properties values = new Properties();

    Reader(Steering profiling) {
      this.profiling = profiling;
    }

    @Override
    public void run() {
      Properties before = values;
      values = read();
      if (values == null ? before != null : !values.equals(before)) {
        if (values == null) {
          Platform.warn("Profiling is off in this process. " + MISSING);
        }
        profiling.apply(this);
      }
    }

    @Override
    public String get(String key) {
      if (values == null) {
        throw new IllegalStateException(MISSING);
      }
      return values.getProperty(key);
    }
  }
}
