package dev.etprof.remote;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

final class Fixtures {
  static final Path FORMATS = Path.of(System.getProperty("etprof.root"), "tests", "formats");

  private Fixtures() {}

  /** The switch on, and settings such as "max_runs=3". */
  static Map<String, String> on(String... settings) {
    Map<String, String> values = new HashMap<>(Map.of("enable_profiling", "true"));
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      values.put("etprof_" + parts[0], parts[1]);
    }
    return values;
  }

  static Module loadAdd() {
    return Module.load(Path.of(System.getProperty("etprof.models"), "add.pte").toString());
  }

  static void run(Module add, int times) {
    EValue ones = EValue.from(Tensor.ones(new long[] {2, 2}, DType.FLOAT));
    for (int i = 0; i < times; i++) {
      add.forward(ones, ones);
    }
  }

  static String text(File trace) throws IOException {
    byte[] gzipped = Files.readAllBytes(trace.toPath());
    try (var in = new GZIPInputStream(new ByteArrayInputStream(gzipped))) {
      return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
    }
  }

  /** Counts the inferences in a trace, from its trailer. */
  static long runsIn(File trace) throws IOException {
    Matcher sequence = Pattern.compile("\"sequence\": ?\\[([^]]*)]").matcher(text(trace));
    if (!sequence.find()) {
      throw new IOException(trace + " has no trailer");
    }
    return Pattern.compile("(?<![-\\d])\\d+").matcher(sequence.group(1)).results().count();
  }
}
