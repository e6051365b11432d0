package dev.etprof.firebase;

/** When the adapter asks Firebase for new values. Firebase bills fetches past a daily allowance. */
public enum Fetching {
  /**
   * At launch, every 12 hours, and as soon as anything is published. Each publish then costs one
   * fetch for every app that is on screen.
   */
  REAL_TIME,
  /** At launch and every 12 hours. Firebase answers from its cache if that is recent enough. */
  PERIODIC
}
