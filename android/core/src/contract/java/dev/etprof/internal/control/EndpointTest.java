package dev.etprof.internal.control;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Owner;
import dev.etprof.internal.Settings;
import dev.etprof.internal.WithRecordedModel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the harness's own tests of {@code capture} cannot reach. */
class EndpointTest extends WithRecordedModel {
  private Endpoint endpoint = new Endpoint(CAPTURE);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "/v2/status",
        "/v1/enable",
        "/v1/enable?seconds=5",
        "/v1/enable?id=a&seconds=0",
        "/v1/enable?id=a&seconds=-1",
        "/v1/enable?id=a&seconds=NaN",
        "/v1/enable?id=a&seconds=3601",
        "/v1/enable?id=a&seconds=%zz",
        "/v1/release?=&&"
      })
  void badRequestsAreAnsweredAndChangeNothing(String request) throws IOException {
    assertTrue(ask(request).contains("&error=bad_request&"));
    assertFalse(CAPTURE.status().enabled);
  }

  @Test
  @Timeout(60)
  void anAbandonedCaptureIsGivenUp() throws IOException, InterruptedException {
    endpoint = new Endpoint(CAPTURE, 50);
    assertFalse(ask("/v1/enable?id=a&seconds=0.05").contains("&error="));
    while (CAPTURE.status().owner != null) {
      Thread.sleep(10);
    }
    assertFalse(CAPTURE.status().enabled);
    assertTrue(ask("/v1/read?id=a").contains("&error=gone&"));
  }

  @Test
  void anotherCallersIdChangesNothing() throws IOException {
    ask("/v1/enable?id=a&seconds=600");
    assertTrue(ask("/v1/disable?id=b").contains("&error=gone&"));
    assertTrue(ask("/v1/release?id=b").contains("&enabled=true&owner=adb&"));
    assertTrue(ask("/v1/disable?id=a").contains("&enabled=false&owner=adb&"));
    ask("/v1/release?id=a");
    assertNull(CAPTURE.status().owner);
  }

  @Test
  void remoteProfilingYieldsUntilTheCaptureIsReleased() throws IOException {
    Owner remote = new Owner(CAPTURE, Owner.Rank.REMOTE);
    assertNull(remote.start(new Settings()));
    ask("/v1/enable?id=a&seconds=600");
    assertEquals("adb", CAPTURE.status().owner);
    ask("/v1/release?id=a");
    assertNull(remote.start(new Settings()));
  }

  @Test
  @Timeout(60)
  void repliesLargerThanThePipeDoNotBlockTheCaller() throws IOException {
    ask("/v1/enable?id=a&seconds=600");
    recorded.run(100);
    PipedInputStream pipe = new PipedInputStream(CAPTURE.read().length / 2);
    endpoint.answer("content://app/v1/read?id=a").sendInBackground(new PipedOutputStream(pipe));
    String reply = new String(pipe.readAllBytes(), ISO_8859_1);
    assertTrue(reply.endsWith("\n" + new String(CAPTURE.read(), ISO_8859_1)));
  }

  private String ask(String request) throws IOException {
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    endpoint.answer("content://com.example.etprof" + request).writeTo(reply);
    return reply.toString(ISO_8859_1);
  }
}
