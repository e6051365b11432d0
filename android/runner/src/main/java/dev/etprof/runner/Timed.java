package dev.etprof.runner;

/** What is measured. */
interface Timed {
  long timeOneRun();

  long lastRunNanos();
}
