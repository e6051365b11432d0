package dev.etprof.control;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.pytorch.executorch.CaptureOwner;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.ProfilingOptions;

/** What the harness's own tests of {@code capture} cannot reach. */
class EndpointTest {
  private Endpoint endpoint = new Endpoint();

  @BeforeEach
  @AfterEach
  void leaveNoCapture() {
    for (CaptureOwner owner : CaptureOwner.values()) {
      owner.release();
    }
  }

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
    assertFalse(ETDump.isProfilingEnabled());
  }

  @Test
  @Timeout(60)
  void anAbandonedCaptureIsGivenUp() throws IOException, InterruptedException {
    endpoint = new Endpoint(50);
    assertFalse(ask("/v1/enable?id=a&seconds=0.05").contains("&error="));
    while (CaptureOwner.ADB.status() != null) {
      Thread.sleep(10);
    }
    assertFalse(ETDump.isProfilingEnabled());
    assertTrue(ask("/v1/read?id=a").contains("&error=gone&"));
  }

  @Test
  void anotherCallersIdChangesNothing() throws IOException {
    ask("/v1/enable?id=a&seconds=600");
    assertTrue(ask("/v1/disable?id=b").contains("&error=gone&"));
    assertTrue(ask("/v1/release?id=b").contains("&enabled=true&owner=adb&"));
    assertTrue(ask("/v1/disable?id=a").contains("&enabled=false&owner=adb&"));
    ask("/v1/release?id=a");
    assertNull(ETDump.status().getOwner());
  }

  @Test
  void remoteProfilingYieldsUntilTheCaptureIsReleased() throws IOException {
    ProfilingOptions options = ProfilingOptions.builder().build();
    assertNull(CaptureOwner.REMOTE.start(options));
    ask("/v1/enable?id=a&seconds=600");
    assertEquals("adb", ETDump.status().getOwner());
    ask("/v1/release?id=a");
    assertNull(CaptureOwner.REMOTE.start(options));
  }

  private String ask(String request) throws IOException {
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    endpoint.answer("content://com.example.etprof" + request).writeTo(reply);
    return reply.toString(ISO_8859_1);
  }
}
