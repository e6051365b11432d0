import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;

/** STORE BUNDLE NEW_STORE: adds a whole PEM bundle, where keytool takes a process for each one. */
public class AddAuthorities {
  public static void main(String[] args) throws Exception {
    char[] password = "changeit".toCharArray(); // that of every JDK's own store
    KeyStore store = KeyStore.getInstance(new File(args[0]), password);
    try (InputStream bundle = new FileInputStream(args[1]);
        OutputStream enlarged = new FileOutputStream(args[2])) {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (Certificate authority : factory.generateCertificates(bundle)) {
        store.setCertificateEntry("system-" + store.size(), authority);
      }
      store.store(enlarged, password);
    }
  }
}
