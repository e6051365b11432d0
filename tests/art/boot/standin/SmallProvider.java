package standin;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.Provider;
import java.security.SecureRandomSpi;

/** Stands in for Conscrypt, which Debian lacks. It offers random numbers and two digests. */
public final class SmallProvider extends Provider {
  private static final long serialVersionUID = 1;
  private static final String DIGESTS = "org.bouncycastle.jcajce.provider.digest.";

  public SmallProvider() {
    super("Small", 1, "");
    put("MessageDigest.MD5", DIGESTS + "MD5$Digest");
    put("MessageDigest.SHA-256", DIGESTS + "SHA256$Digest");
    put("SecureRandom.SHA1PRNG", KernelRandom.class.getName());
  }

  /** The kernel's random numbers. */
  public static final class KernelRandom extends SecureRandomSpi {
    private static final long serialVersionUID = 1;

    @Override
    protected void engineSetSeed(byte[] seed) {
      // The kernel seeds itself.
    }

    @Override
    protected byte[] engineGenerateSeed(int length) {
      byte[] seed = new byte[length];
      engineNextBytes(seed);
      return seed;
    }

    @Override
    protected void engineNextBytes(byte[] bytes) {
      try (DataInputStream device = new DataInputStream(new FileInputStream("/dev/urandom"))) {
        device.readFully(bytes);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
