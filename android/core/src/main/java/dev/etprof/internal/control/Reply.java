package dev.etprof.internal.control;

import dev.etprof.internal.Background;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UnsupportedEncodingException;
import java.math.BigInteger;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;

/** One line of form-encoded fields, then the trace's bytes, which the line measures and hashes. */
final class Reply {
  private final StringBuilder line = new StringBuilder("etprof=1");
  private final byte[] trace;

  /** {@code trace} is null for none. */
  Reply(byte[] trace) {
    this.trace = trace == null ? new byte[0] : trace;
    with("size", this.trace.length);
    with("sha256", sha256(this.trace));
  }

  static Reply error(String code, String message) {
    return new Reply(null).with("error", code).with("message", message);
  }

  /** Adds a field, unless its value is null. */
  Reply with(String name, Object value) {
    if (value != null) {
      try {
        line.append('&').append(name).append('=');
        line.append(URLEncoder.encode(value.toString(), "UTF-8"));
      } catch (UnsupportedEncodingException e) {
        throw new AssertionError(e);
      }
    }
    return this;
  }

  /** Writes to a pipe and closes it. The reader gets its end only after the caller has returned. */
  void sendInBackground(final OutputStream pipe) {
    Background.start(
        "etprof-control-reply",
        new Runnable() {
          @Override
          public void run() {
            try (OutputStream out = pipe) {
              writeTo(out);
            } catch (IOException e) {
              // The reader has left, and there is nobody else to tell.
            }
          }
        });
  }

  void writeTo(OutputStream out) throws IOException {
    out.write((line + "\n").getBytes(StandardCharsets.US_ASCII));
    out.write(trace);
  }

  private static String sha256(byte[] data) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(data);
      return String.format(Locale.ROOT, "%064x", new BigInteger(1, digest));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }
}
