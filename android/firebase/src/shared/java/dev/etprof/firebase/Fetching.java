package dev.etprof.firebase;

/** When the adapter asks Firebase for new values. Firebase bills fetches past a daily allowance. */
public enum Fetching {
  /**
   * As {@link #PERIODIC}, and also as soon as anything is published. Each publish then costs one
   * fetch for every app that is on screen.
   */
  REAL_TIME,
  /**
   * At launch, every hour, and when the app returns to the screen. Firebase answers from its cache,
   * with no request, until its minimum fetch interval is over: by default 12 hours.
   */
  PERIODIC
}
