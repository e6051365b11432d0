package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertError;
import static org.pytorch.executorch.Checks.assertIllegal;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A missing, cut or mismatched file fails at load, with its name and the cause. */
class BadFileTest {
  private static final String LINEAR = Models.path("linear_external.pte");
  private static final String SPLIT = Models.path("split_xnnpack.pte");

  @TempDir Path folder;

  private String write(String name, byte[] content) throws IOException {
    return Files.write(folder.resolve(name), content).toString();
  }

  @Test
  void aPathThatIsNoFile() {
    String absent = folder.resolve("absent.pte").toString();
    assertIllegal(() -> Module.load(absent), absent, "does not exist");
    assertIllegal(() -> Module.load(folder.toString()), folder, "not a file");
    assertIllegal(() -> Module.load(null), "null");
    assertIllegal(() -> Module.load(LINEAR + "\0.pte"), "does not exist");
    assertIllegal(() -> Module.load(LINEAR, List.of(absent)), "data file", absent);
    assertIllegal(() -> Module.load(LINEAR, Arrays.asList((String) null)), "data file", "null");
  }

  @Test
  void aFileThatIsNoModel() throws IOException {
    String empty = write("empty.pte", new byte[0]);
    assertError(() -> Module.load(empty), "empty.pte", "is empty");
    String text = write("page.pte", "<html>Not Found</html>\n".repeat(9).getBytes("UTF-8"));
    assertEquals(0x23, assertError(() -> Module.load(text), "page.pte", "not").getErrorCode());
  }

  @ParameterizedTest
  @ValueSource(strings = {"chain400", "encoder_cpu", "mixed_xnnpack"})
  void aCutModel(String name) throws IOException {
    byte[] whole = Models.bytes(name + ".pte");
    for (int percent : new int[] {1, 10, 50, 90, 99}) {
      String cut = write("half.pte", Arrays.copyOf(whole, whole.length * percent / 100));
      assertError(() -> Module.load(cut), "half.pte", "cut");
      assertError(() -> Module.load(cut, Module.LOAD_MODE_MMAP), "half.pte", "cut");
    }
  }

  @Test
  void missingOrWrongWeights() {
    String linearData = Models.path("linear_external.ptd");
    String layer0 = Models.path("split_xnnpack_layer0.ptd");
    assertError(() -> Module.load(LINEAR), "linear_external.pte", ".ptd");
    assertError(() -> Module.load(SPLIT), "split_xnnpack.pte", ".ptd");
    assertError(() -> Module.load(LINEAR, List.of(layer0)), "linear_external.pte", "weight");
    assertError(() -> Module.load(SPLIT, List.of(linearData)), "split_xnnpack.pte", ".ptd");
    assertError(() -> Module.load(SPLIT, List.of(layer0)), "split_xnnpack.pte", ".ptd");
    assertError(() -> Module.load(SPLIT, List.of(layer0, layer0)), "split_xnnpack_layer0.ptd");
    assertError(() -> Module.load(linearData, List.of(LINEAR)), "linear_external.pt", "swap");
  }

  @Test
  void aCutDataFile() throws IOException {
    byte[] whole = Models.bytes("linear_external.ptd");
    for (int length = 0; length < whole.length; length += 13) {
      String cut = write("weights.ptd", Arrays.copyOf(whole, length));
      assertError(() -> Module.load(LINEAR, List.of(cut)), "weights.ptd");
    }
  }

  /** A download that stopped in a file of its final size. Zeros in the weights cannot be seen. */
  @Test
  void aDataFileWhoseIndexEndsInZeros() throws IOException {
    byte[] whole = Models.bytes("linear_external.ptd");
    int lastKey = new String(whole, "ISO-8859-1").lastIndexOf("weight");
    for (int start = 0; start <= lastKey; start += 4) {
      String zeroed =
          write("weights.ptd", Arrays.copyOf(Arrays.copyOf(whole, start), whole.length));
      assertError(() -> Module.load(LINEAR, List.of(zeroed)), "weights.ptd");
    }
  }

  @Test
  void loadsLeaveNoFileOpen() throws IOException {
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    String cut = write("cut.pte", Arrays.copyOf(Models.bytes("add.pte"), 600));
    long before = system.getOpenFileDescriptorCount();
    for (int i = 0; i < 100; i++) {
      assertError(() -> Module.load(cut));
      assertError(() -> Module.load(SPLIT));
      Models.load("split_xnnpack").destroy();
    }
    assertTrue(system.getOpenFileDescriptorCount() < before + 20);
  }
}
