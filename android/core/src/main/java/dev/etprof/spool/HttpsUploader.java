package dev.etprof.spool;

import dev.etprof.internal.spool.Put;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.util.Objects;

/**
 * Uploads with one PUT of type {@code application/gzip} to a signed URL, as Cloud Storage and S3
 * take it. Any 2xx status is success. It follows no redirect, and refuses plain HTTP except to this
 * device. It gives up after a minute without progress, and obeys {@code Retry-After}.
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
    Put.send(url, trace, TIMEOUT_MILLIS);
  }

  static boolean isPrivate(URL url) {
    return url.getProtocol().equals("https")
        || (url.getProtocol().equals("http")
            && url.getHost().matches("localhost|127\\.0\\.0\\.1|\\[::1\\]"));
  }
}
