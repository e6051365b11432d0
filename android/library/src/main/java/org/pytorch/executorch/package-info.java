/**
 * Runs ExecuTorch models, and profiles them while the app runs.
 *
 * <p>Start with {@link org.pytorch.executorch.Module} to run a model and {@link
 * org.pytorch.executorch.ETDump} to profile it. No exception here is checked. Null for an object is
 * a {@link java.lang.NullPointerException} unless a method says otherwise.
 */
package org.pytorch.executorch;
