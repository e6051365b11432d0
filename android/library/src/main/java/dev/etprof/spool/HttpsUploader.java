package dev.etprof.spool;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.Objects;

/**
 * Uploads with one PUT of type {@code application/gzip} to a signed URL, as Cloud Storage and S3
 * take it. Any 2xx status is success. It follows no redirect, and refuses plain HTTP except to this
 * device.
 */
public final class HttpsUploader implements Uploader {
  private static final int TIMEOUT_MILLIS = 60_000;

  private final UrlSigner signer;

  /** Asks the app's backend where a trace may be put. */
  public interface UrlSigner {
    /**
     * Called on a background thread before every attempt, so the URL may be short-lived.
     *
     * @param name 32 hex digits and {@code .etdump.gz}; the same for each attempt at one trace
     */
    URL sign(String name) throws IOException;
  }

  /** Creates an uploader. It opens no connection until there is a trace. */
  public HttpsUploader(UrlSigner signer) {
    this.signer = Objects.requireNonNull(signer, "signer");
  }

  @Override
  public void upload(File trace) throws IOException {
    URL url = signer.sign(trace.getName());
    // Messages name only the host: the rest of a signed URL is a secret.
    if (!isPrivate(url)) {
      throw new IOException("the URL for " + url.getHost() + " must start with https://");
    }
    HttpURLConnection connection = (HttpURLConnection) url.openConnection();
    try (InputStream in = new FileInputStream(trace)) {
      connection.setConnectTimeout(TIMEOUT_MILLIS);
      connection.setReadTimeout(TIMEOUT_MILLIS);
      connection.setInstanceFollowRedirects(false);
      connection.setRequestMethod("PUT");
      connection.setRequestProperty("Content-Type", "application/gzip");
      connection.setDoOutput(true);
      connection.setFixedLengthStreamingMode(trace.length());
      try (OutputStream out = connection.getOutputStream()) {
        byte[] buffer = new byte[16 << 10];
        for (int size = in.read(buffer); size >= 0; size = in.read(buffer)) {
          out.write(buffer, 0, size);
        }
      }
      int status = connection.getResponseCode();
      if (status / 100 != 2) {
        throw new IOException(url.getHost() + " answered " + status);
      }
    } finally {
      connection.disconnect();
    }
  }

  static boolean isPrivate(URL url) {
    return url.getProtocol().equals("https")
        || (url.getProtocol().equals("http")
            && url.getHost().matches("localhost|127\\.0\\.0\\.1|\\[::1\\]"));
  }
}
