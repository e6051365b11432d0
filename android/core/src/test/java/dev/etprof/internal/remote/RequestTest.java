package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Fixtures.on;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestTest {
  @ParameterizedTest
  @ValueSource(strings = {"en-US", "tr-TR", "th-TH", "ar-EG", "de-DE"})
  void readsTheStoredSampleInAnyLocaleAndZone(String language) throws IOException {
    Properties sample = new Properties();
    try (var in = Files.newInputStream(Fixtures.FORMATS.resolve("remote_config/v1.properties"))) {
      sample.load(in);
    }
    Locale locale = Locale.getDefault();
    TimeZone zone = TimeZone.getDefault();
    Locale.setDefault(Locale.forLanguageTag(language));
    TimeZone.setDefault(TimeZone.getTimeZone("Asia/Kathmandu"));
    Request request;
    try {
      request = new Request(sample::getProperty);
    } finally {
      Locale.setDefault(locale);
      TimeZone.setDefault(zone);
    }
    assertNull(request.refusal);
    assertEquals(List.of(), request.missingKeys);
    assertFalse(request.operators);
    assertEquals(0.25, request.sampleRate);
    assertEquals(1_500_000, request.slowerThanNanos);
    assertEquals(40, request.maxRuns);
    assertEquals(1 << 20, request.maxBytes);
    assertEquals(5_400_000, request.durationMillis);
    assertEquals(Set.of("add.pte", "0123456789abcdef"), request.models);
    assertEquals(Instant.parse("2100-01-01T00:00:00Z").toEpochMilli(), request.expiresAtMillis);
  }

  @ParameterizedTest
  @CsvSource({
    "TRUE,",
    "' yes ',",
    "1,",
    "Off, enable_profiling is false",
    "'', enable_profiling is not set",
    ", enable_profiling is not set",
    "enabled, enable_profiling is \"enabled\" but must be true or false"
  })
  void theSwitch(String value, String refusal) {
    assertEquals(refusal, new Request(k -> k.equals("enable_profiling") ? value : null).refusal);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "format=2",
        "level=all",
        "sample_rate=0,01",
        "sample_rate=1.5",
        "sample_rate=NaN",
        "sample_rate=1f",
        "slower_than_ms=50ms",
        "slower_than_ms=-1",
        "max_runs=0",
        "max_runs=2.5",
        "max_runs=1e999",
        "max_bytes=4 MiB",
        "duration_s=0",
        "models=,",
        "models=assets/add.pte",
        "expires_at=2030-02-30T00:00:00Z",
        "expires_at=2030-01-31T18:00:00",
        "expires_at=1900000000"
      })
  void malformedValuesMeanOffAndAreNamed(String setting) {
    String refusal = new Request(on(setting)::get).refusal;
    String[] parts = setting.split("=");
    assertTrue(refusal.startsWith("etprof_" + parts[0] + " is \"" + parts[1] + "\""), refusal);
  }

  @Test
  void hugeValuesAreRefusedBriefly() {
    String refusal = new Request(on("models=" + "a,".repeat(500_000))::get).refusal;
    assertTrue(refusal.startsWith("etprof_models") && refusal.length() < 200, refusal);
  }

  @Test
  void spellingDoesNotMakeAnotherRequest() {
    Map<String, String> other = on("level=Operators", "max_runs=1e2", "models= b, a,\r\n");
    other.put("enable_profiling", "on");
    Request plain = new Request(on("models=a,b", "sample_rate=1.0")::get);
    assertNull(plain.refusal);
    assertEquals(plain.identity(), new Request(other::get).identity());
  }
}
