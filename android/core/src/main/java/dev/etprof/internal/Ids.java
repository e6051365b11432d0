package dev.etprof.internal;

import java.util.UUID;

/** The random ids in a trace's trailer, of 32 hex digits each. */
public final class Ids {
  public static final String PROCESS = random();

  private Ids() {}

  public static String random() {
    return UUID.randomUUID().toString().replace("-", "");
  }
}
