package dev.etprof.spool;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpsUploaderTest {
  private static final InetSocketAddress LOOPBACK = new InetSocketAddress("127.0.0.1", 0);
  private static final byte[] CONTENT = SpoolTest.trace(1, 100_000);

  @TempDir Path folder;
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private volatile byte[] body;
  private File trace;
  private HttpServer server;

  @BeforeEach
  void writeTrace() throws IOException {
    trace = Files.write(folder.resolve("a.etdump.gz"), CONTENT).toFile();
  }

  @AfterEach
  void stopServer() {
    if (server != null) {
      server.stop(0);
    }
  }

  private Uploader uploaderTo(HttpServer fresh, int status) {
    server = fresh;
    server.createContext("/", exchange -> answer(exchange, status));
    server.start();
    String scheme = server instanceof HttpsServer ? "https" : "http";
    String base = scheme + "://127.0.0.1:" + server.getAddress().getPort();
    return new HttpsUploader(name -> URI.create(base + "/" + name + "?sig=SECRET%2F").toURL());
  }

  private void answer(HttpExchange exchange, int status) throws IOException {
    try (exchange) {
      body = exchange.getRequestBody().readAllBytes();
      var headers = exchange.getRequestHeaders();
      requests.add(
          String.join(
              " ",
              exchange.getRequestMethod(),
              exchange.getRequestURI().toString(),
              headers.getFirst("Content-Type"),
              headers.getFirst("Content-Length")));
      exchange.getResponseHeaders().add("Location", "/elsewhere");
      exchange.sendResponseHeaders(status, -1);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 201, 204})
  void putsTheFileAtTheSignedUrl(int status) throws IOException {
    uploaderTo(HttpServer.create(LOOPBACK, 0), status).upload(trace);
    assertEquals(List.of("PUT /a.etdump.gz?sig=SECRET%2F application/gzip 100000"), requests);
    assertArrayEquals(CONTENT, body);
  }

  @ParameterizedTest
  @ValueSource(ints = {302, 307, 401, 403, 404, 500})
  void anyOtherStatusFailsWithoutShowingTheSignature(int status) throws IOException {
    Uploader uploader = uploaderTo(HttpServer.create(LOOPBACK, 0), status);
    String message = assertThrows(IOException.class, () -> uploader.upload(trace)).toString();
    assertTrue(message.contains("answered " + status), message);
    assertFalse(message.contains("SECRET"));
    assertEquals(1, requests.size());
  }

  @Test
  @Tag("slow")
  void speaksTlsOnlyToServersThatThePlatformTrusts() throws Exception {
    SSLContext tls = selfSigned();
    HttpsServer secure = HttpsServer.create(LOOPBACK, 0);
    secure.setHttpsConfigurator(new HttpsConfigurator(tls));
    Uploader uploader = uploaderTo(secure, 200);
    assertThrows(SSLException.class, () -> uploader.upload(trace));
    var usual = HttpsURLConnection.getDefaultSSLSocketFactory();
    HttpsURLConnection.setDefaultSSLSocketFactory(tls.getSocketFactory());
    try {
      uploader.upload(trace);
    } finally {
      HttpsURLConnection.setDefaultSSLSocketFactory(usual);
    }
    assertArrayEquals(CONTENT, body);
  }

  @ParameterizedTest
  @CsvSource({
    "https://bucket.example/a, true",
    "http://localhost:8080/a, true",
    "http://bucket.example/a, false",
    "http://localhost.example/a, false",
    "http://127.0.0.1@bucket.example/a, false"
  })
  void plainHttpIsOnlyForThisDevice(String url, boolean allowed) throws IOException {
    assertEquals(allowed, HttpsUploader.isPrivate(URI.create(url).toURL()));
  }

  @Test
  void refusesOtherUrlsBeforeOpeningThem() {
    Uploader uploader = new HttpsUploader(name -> folder.resolve("copy").toUri().toURL());
    var refusal = assertThrows(IOException.class, () -> uploader.upload(trace));
    assertTrue(refusal.getMessage().contains("https://"));
  }

  private SSLContext selfSigned() throws Exception {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    String options = "-genkeypair -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -keystore keys";
    var command = new ProcessBuilder(keytool, "-storepass", "password").directory(folder.toFile());
    command.command().addAll(List.of(options.split(" ")));
    assertEquals(0, command.start().waitFor());
    char[] password = "password".toCharArray();
    KeyStore store = KeyStore.getInstance(folder.resolve("keys").toFile(), password);
    var keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password);
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return tls;
  }
}
