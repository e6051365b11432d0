package dev.etprof.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What a capture records and when it ends. A limit of 0 is none. */
public final class Settings implements Cloneable {
  public static final long DEFAULT_CAPTURE_BYTES = 16 << 20;
  public static final long MAX_CAPTURE_BYTES = 1 << 30;

  /** A recorder that sees no operators ignores it. */
  public boolean operators = true;

  public boolean shapes = true;
  public String path;
  public long captureBytes = DEFAULT_CAPTURE_BYTES;
  public double sampleRate = 1;
  public long maxRuns;
  public long maxBytes;
  public long durationNanos;
  public long slowerThanNanos;
  public List<String> models = Collections.emptyList();

  /**
   * Set for a capture that a server asked for, and null for any other. Such a capture notes its
   * runs here, records only what {@link Recorder#allowRuns} allows, and leaves out the clocks that
   * count from the device's boot, which would link one launch to another.
   */
  public Journal journal;

  public Settings copy() {
    try {
      return (Settings) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  public void setCaptureBytes(long bytes) {
    if (bytes < 1 || bytes > MAX_CAPTURE_BYTES) {
      throw new IllegalArgumentException("captureBytes must be 1 to 1 GiB, not " + bytes);
    }
    captureBytes = bytes;
  }

  public void setSampleRate(double rate) {
    if (!(rate >= 0 && rate <= 1)) {
      throw new IllegalArgumentException("sampleRate must be 0 to 1, not " + rate);
    }
    sampleRate = rate;
  }

  public void setModels(String... namesOrFingerprints) {
    List<String> copy = new ArrayList<>();
    for (String name : namesOrFingerprints) {
      if (name.isEmpty() || name.indexOf('/') >= 0) {
        throw new IllegalArgumentException(
            "modelFilter takes a file's name without folders, not '" + name + "'");
      }
      copy.add(name);
    }
    models = Collections.unmodifiableList(copy);
  }

  /** Returns the value, or throws IllegalArgumentException. */
  public static long atLeast(long least, String name, long value) {
    if (value < least) {
      throw new IllegalArgumentException(name + " must be " + least + " or more, not " + value);
    }
    return value;
  }
}
