package dev.etprof.internal.spool;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.sun.net.httpserver.HttpServer;
import dev.etprof.spool.RetryLaterException;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class PutTest {
  @TempDir Path folder;

  private File trace(int size) throws IOException {
    return Files.write(folder.resolve("trace"), new byte[size]).toFile();
  }

  private static URL at(int port) throws IOException {
    return URI.create("http://127.0.0.1:" + port + "/trace").toURL();
  }

  @Test
  void givesUpOnServersThatAcceptAndNeverReadAndClosesTheSocket() throws IOException {
    File large = trace(16 << 20);
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      URL url = at(server.getLocalPort());
      assertThrows(SocketTimeoutException.class, () -> Put.send(url, large, 500));
      try (Socket late = server.accept()) {
        late.setSoTimeout(30_000);
        late.getInputStream().readAllBytes(); // throws unless the sender has hung up
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void passesOnRetryAfterInEitherForm(boolean asDate) throws IOException {
    var inAnHour = ZonedDateTime.now(ZoneOffset.UTC).plusHours(1);
    String value = asDate ? DateTimeFormatter.RFC_1123_DATE_TIME.format(inAnHour) : "3600";
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          exchange.getResponseHeaders().add("Retry-After", value);
          exchange.sendResponseHeaders(429, -1);
          exchange.close();
        });
    server.start();
    try {
      URL url = at(server.getAddress().getPort());
      var later = assertThrows(RetryLaterException.class, () -> Put.send(url, trace(9), 30_000));
      assertEquals(3_600_000, later.getDelayMillis(), 60_000);
    } finally {
      server.stop(0);
    }
  }
}
