package dev.etprof.spool;

import java.io.File;
import java.io.IOException;

/** Sends a trace to the app's own server. */
public interface Uploader {
  /**
   * Returns once the server has the file, after which the spool deletes it. Throw to be called
   * again later, such as when there is no Wi-Fi. A {@link RetryLaterException} says when.
   * Otherwise {@code flush()} ends the wait.
   *
   * <p>Called on a background thread, one file at a time. It may block, but should time out. A file
   * may be offered again after a success, if the app died before it was deleted.
   *
   * @param trace a gzipped trace with a unique name; read it, but do not move or change it
   */
  void upload(File trace) throws IOException;
}
