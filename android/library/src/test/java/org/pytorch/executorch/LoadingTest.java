package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.pytorch.executorch.Checks.assertError;
import static org.pytorch.executorch.Checks.assertIllegal;
import static org.pytorch.executorch.Checks.assertRefused;

import dev.etprof.internal.Trace;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every way to load a model. BadFileTest has the ways to fail. */
@ExtendWith(Checks.NoCapture.class)
class LoadingTest {
  private static final String MIXED = "mixed_xnnpack";

  @TempDir Path folder;

  private static void assertWorks(String name, Module module) {
    try (module) {
      Models.assertWorks(name, module);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void eachOverloadWorksInEachMode(int mode) {
    String path = Models.path(MIXED + ".pte");
    var options = new BackendOptionsMap().setInt("XnnpackBackend", "workspace_sharing_mode", 0);
    assertWorks(MIXED, Module.load(path, mode));
    assertWorks(MIXED, Module.load(path, mode, 1));
    assertWorks(MIXED, Module.load(path, options));
    assertWorks(MIXED, Module.load(path, options, mode));
    assertWorks(MIXED, Module.load(path, options, mode, 1));
    LoadOptions split = Models.options("split_xnnpack").loadMode(mode).build();
    assertWorks("split_xnnpack", Module.load(Models.path("split_xnnpack.pte"), split));
  }

  @Test
  void dataFilesComeInAnyOrder() {
    List<String> reversed =
        List.of(Models.path("split_xnnpack_layer2.ptd"), Models.path("split_xnnpack_layer0.ptd"));
    assertWorks("split_xnnpack", Module.load(Models.path("split_xnnpack.pte"), reversed));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4, 16})
  void aBufferMayBeAtAnyAlignmentAndIsKeptAlive(int offset) throws IOException {
    byte[] model = Models.bytes("encoder_cpu.pte");
    ByteBuffer buffer = ByteBuffer.allocateDirect(model.length + 64).alignedSlice(16);
    buffer.put(offset, model).position(offset).limit(offset + model.length);
    Module module = Module.load(buffer, LoadOptions.defaults());
    assertEquals(offset, buffer.position());
    WeakReference<ByteBuffer> watched = new WeakReference<>(buffer);
    buffer = null;
    System.gc();
    assertWorks("encoder_cpu", module);
    System.gc();
    assertNull(watched.get(), "destroy() must let go of the buffer");
  }

  @Test
  void theMemoryBehindABufferOutlivesTheCallersReference() throws IOException {
    Module module;
    try (FileChannel file = FileChannel.open(Path.of(Models.path("encoder_cpu.pte")))) {
      LoadOptions options = LoadOptions.defaults();
      module = Module.load(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()), options);
    }
    for (int i = 0; i < 3; i++) {
      System.gc(); // would unmap it
      Models.assertWorks("encoder_cpu", module);
    }
    module.destroy();
  }

  @ParameterizedTest
  @ValueSource(ints = {Module.LOAD_MODE_FILE, Module.LOAD_MODE_MMAP})
  void aDescriptorGivesPartOfAFileAndStaysTheCallers(int mode) throws IOException {
    byte[] model = Models.bytes("split_xnnpack.pte");
    byte[] archive = ByteBuffer.allocate(model.length + 200).put(100, model).array();
    LoadOptions options = Models.options("split_xnnpack").loadMode(mode).name("asset").build();
    Module module;
    ETDump.enableProfiling();
    try (var in = new FileInputStream(Files.write(folder.resolve("app.apk"), archive).toFile())) {
      module = Module.load(in.getFD(), 100, model.length, options);
      assertEquals(0, in.getChannel().position());
    }
    assertWorks("split_xnnpack", module);
    assertEquals(List.of("asset"), Checks.trace().values("model"));
  }

  @Test
  void badBuffersAndDescriptorsAreRefused() throws IOException {
    LoadOptions options = LoadOptions.defaults();
    assertIllegal(() -> Module.load(ByteBuffer.allocate(64), options), "direct");
    assertError(() -> Module.load(ByteBuffer.allocateDirect(0), options), "empty");
    FileDescriptor file;
    try (var in = new FileInputStream(Models.path("add.pte"))) {
      file = in.getFD();
      assertWorks("add", Module.load(file, 0, -1));
      assertIllegal(() -> Module.load(file, -1, 10), "negative");
      assertError(() -> Module.load(file, 0, 1 << 20));
      assertError(() -> Module.load(file, Long.MAX_VALUE, Long.MAX_VALUE));
      assertError(() -> Module.load(file, 0, 500));
    }
    assertIllegal(() -> Module.load(file, 0, -1), "closed");
  }

  @Test
  void badOptionsAreRefused() {
    String path = Models.path(MIXED + ".pte");
    assertIllegal(() -> Module.load(path, 4), "load mode 4");
    assertIllegal(() -> Module.load(path, -1), "load mode -1");
    assertIllegal(() -> Module.load(path, 0, -1), "numThreads", "-1");
    assertIllegal(() -> Module.load(path, 0, 100_000), "256");
    var longKey = new BackendOptionsMap().setInt("XnnpackBackend", "k".repeat(64), 1);
    assertRefused(() -> Module.load(path, longKey), "63");
    var many = new BackendOptionsMap();
    assertTrue(many.isEmpty());
    IntStream.range(0, 9).forEach(i -> many.setInt("backend" + i, "key", i));
    assertRefused(() -> Module.load(path, many), "8");
  }

  @Test
  void backendOptionsReachTheBackendAndTheLastValueCounts() {
    String path = Models.path(MIXED + ".pte");
    var options = new BackendOptionsMap().setInt("XnnpackBackend", "workspace_sharing_mode", 99);
    assertError(() -> Module.load(path, options).destroy(), "99");
    options.setInt("XnnpackBackend", "workspace_sharing_mode", 1);
    options.setBoolean("XnnpackBackend", "weight_cache_enabled", false);
    assertWorks(MIXED, Module.load(path, options));
  }

  @Test
  void byDefaultTheFileMayChangeAfterTheLoad() throws IOException {
    Path copy = Files.write(folder.resolve("model.pte"), Models.bytes("encoder_cpu.pte"));
    Module module = Module.load(copy.toString());
    Files.write(copy, new byte[10]);
    assertWorks("encoder_cpu", module);
  }

  @Test
  void aPathMayHoldAnyCharacter() throws IOException {
    assumeTrue("UTF-8".equals(System.getProperty("sun.jnu.encoding")), "needs a UTF-8 locale");
    Path copy = Files.write(folder.resolve("mödel 🌍.pte"), Models.bytes("add.pte"));
    Path trace = folder.resolve("🌕 träce");
    ETDump.enableProfiling(trace.toString());
    assertWorks("add", Module.load(copy.toString()));
    assertTrue(ETDump.writeETDump());
    assertEquals(List.of("mödel 🌍.pte"), Trace.of(Files.readAllBytes(trace)).values("model"));
  }
}
