/**
 * Times the runs of any ExecuTorch library from outside, in pure Java. Wrap each run in a {@link
 * dev.etprof.monitor.Probe}, and switch recording with {@link dev.etprof.monitor.Monitor}.
 */
package dev.etprof.monitor;
