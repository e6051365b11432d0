package dev.etprof.internal.spool;

import dev.etprof.internal.Background;
import dev.etprof.spool.RetryLaterException;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.URL;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * One HTTP PUT. HttpURLConnection has no time-out for writes, so the transfer runs on a thread of
 * its own, and the caller gives up when it makes no progress. Messages name only the host: the rest
 * of a signed URL is a secret.
 */
public final class Put implements Callable<Void> {
  private final HttpURLConnection connection;
  private final String host;
  private final File trace;
  private final int timeoutMillis;
  private volatile long progressAt = System.nanoTime();

  private Put(URL url, File trace, int timeoutMillis) throws IOException {
    connection = (HttpURLConnection) url.openConnection();
    host = url.getHost();
    this.trace = trace;
    this.timeoutMillis = timeoutMillis;
  }

  public static void send(URL url, File trace, int timeoutMillis) throws IOException {
    final Put put = new Put(url, trace, timeoutMillis);
    FutureTask<Void> transfer = new FutureTask<>(put);
    Background.start("etprof-put", transfer);
    try {
      put.await(transfer);
    } finally {
      // Closing a TLS socket can wait for the very write that is stuck.
      Background.start(
          "etprof-put-close",
          new Runnable() {
            @Override
            public void run() {
              put.disconnect();
            }
          });
    }
  }

  @Override
  public Void call() throws IOException {
    try (InputStream in = new FileInputStream(trace)) {
      connection.setConnectTimeout(timeoutMillis);
      connection.setReadTimeout(timeoutMillis);
      connection.setInstanceFollowRedirects(false);
      connection.setRequestMethod("PUT");
      connection.setRequestProperty("Content-Type", "application/gzip");
      connection.setDoOutput(true);
      connection.setFixedLengthStreamingMode(trace.length());
      try (OutputStream out = connection.getOutputStream()) {
        byte[] buffer = new byte[16 << 10];
        for (int size = in.read(buffer); size >= 0; size = in.read(buffer)) {
          out.write(buffer, 0, size);
          progressAt = System.nanoTime();
        }
      }
    }
    int status = connection.getResponseCode();
    if (status / 100 == 2) {
      return null;
    }
    String answer = host + " answered " + status;
    long wait = retryAfterMillis();
    throw wait > 0
        ? new RetryLaterException(answer, wait, TimeUnit.MILLISECONDS)
        : new IOException(answer);
  }

  /** The header holds seconds or a date. A date goes by the server's clock, not the device's. */
  private long retryAfterMillis() {
    String seconds = connection.getHeaderField("Retry-After");
    if (seconds != null && seconds.trim().matches("[0-9]{1,15}")) {
      return Long.parseLong(seconds.trim()) * 1000;
    }
    long now = connection.getHeaderFieldDate("Date", System.currentTimeMillis());
    return connection.getHeaderFieldDate("Retry-After", now) - now;
  }

  private void await(Future<Void> transfer) throws IOException {
    long timeout = TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
    for (long left = timeout; left > 0; left = progressAt + timeout - System.nanoTime()) {
      try {
        transfer.get(left, TimeUnit.NANOSECONDS);
        return;
      } catch (TimeoutException e) {
        // It may have made progress meanwhile.
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("the upload to " + host + " was interrupted");
      } catch (ExecutionException e) {
        Throwable cause = e.getCause();
        throw cause instanceof IOException ? (IOException) cause : new IOException(cause);
      }
    }
    throw new SocketTimeoutException(host + " was silent for " + timeoutMillis + " ms");
  }

  void disconnect() {
    try {
      connection.disconnect();
    } catch (RuntimeException e) {
      // It races with the transfer's thread, and what escaped here would end the app.
    }
  }
}
