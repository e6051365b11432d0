package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.etprof.internal.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.zip.ZipFile;

/** The models in tests/models, with the inputs and PyTorch's answers from their .npz files. */
final class Models {
  /** A tensor in an array, and in a direct buffer. Small ones cross JNI in different ways. */
  static final List<UnaryOperator<Tensor>> STORAGES = List.of(tensor -> tensor, Models::direct);

  private static final Map<String, List<String>> DATA =
      Map.of(
          "linear_external", List.of("linear_external.ptd"),
          "split_xnnpack", List.of("split_xnnpack_layer0.ptd", "split_xnnpack_layer2.ptd"));
  private static final Map<String, DType> NUMPY_TYPES =
      Map.of(
          "<f2", DType.HALF,
          "<f4", DType.FLOAT,
          "<i4", DType.INT32,
          "<i8", DType.INT64,
          "|b1", DType.BOOL,
          "|u1", DType.UINT8);

  private Models() {}

  static String path(String file) {
    return Path.of(System.getProperty("etprof.models"), file).toString();
  }

  static byte[] bytes(String file) throws IOException {
    return Files.readAllBytes(Path.of(path(file)));
  }

  static LoadOptions.Builder options(String name) {
    List<String> data = DATA.getOrDefault(name, List.of());
    return LoadOptions.builder()
        .dataFiles(data.stream().map(Models::path).toList())
        .tensorOrder(LoadOptions.TensorOrder.ROW_MAJOR);
  }

  static Module load(String name) {
    return Module.load(path(name + ".pte"), options(name).build());
  }

  static EValue[] inputs(String name) {
    return arrays(name, "input").stream().map(EValue::from).toArray(EValue[]::new);
  }

  static EValue[] stored(UnaryOperator<Tensor> storage, EValue... tensors) {
    return Arrays.stream(tensors)
        .map(tensor -> EValue.from(storage.apply(tensor.toTensor())))
        .toArray(EValue[]::new);
  }

  static List<Tensor> answers(String name) {
    return arrays(name, "output");
  }

  static EValue floats(float... values) {
    return EValue.from(Tensor.fromBlob(values, new long[] {values.length}));
  }

  static EValue ones(long... shape) {
    return EValue.from(Tensor.ones(shape, DType.FLOAT));
  }

  /** The first number of the first output. */
  static float first(EValue[] outputs) {
    return outputs[0].toTensor().getDataAsFloatArray()[0];
  }

  /** Indices for `lookup`, which fails in mid-run on one outside 0 to 15. */
  static EValue indices(long last) {
    return EValue.from(Tensor.fromBlob(new long[] {1, 5, last}, new long[] {1, 3}));
  }

  /** Runs the model on its inputs, and checks its answers. */
  static void assertWorks(String name, Module module) {
    assertAnswers(answers(name), module.forward(inputs(name)));
  }

  static void assertAnswers(List<Tensor> expected, EValue[] actual) {
    assertEquals(expected.size(), actual.length);
    for (int i = 0; i < actual.length; i++) {
      assertClose(expected.get(i), actual[i].toTensor());
    }
  }

  static void assertClose(Tensor expected, Tensor actual) {
    assertEquals(expected.dtype(), actual.dtype());
    assertArrayEquals(expected.shape(), actual.shape());
    if (!List.of(DType.FLOAT, DType.HALF, DType.BFLOAT16).contains(expected.dtype())) {
      assertArrayEquals(expected.getRawBytes(), actual.getRawBytes());
      return;
    }
    float[] want = expected.getDataAsFloatArray();
    float[] got = actual.getDataAsFloatArray();
    for (int i = 0; i < want.length; i++) {
      assertEquals(want[i], got[i], 1e-5 + 1e-4 * Math.abs(want[i]));
    }
  }

  /** At an odd address, which nothing may assume to be aligned. */
  private static Tensor direct(Tensor tensor) {
    byte[] bytes = tensor.getRawBytes();
    ByteBuffer buffer = ByteBuffer.allocateDirect(bytes.length + 1).position(1).slice().put(bytes);
    return Tensor.fromRawBuffer(buffer, tensor.shape(), tensor.dtype());
  }

  private static List<Tensor> arrays(String name, String prefix) {
    List<Tensor> tensors = new ArrayList<>();
    try (ZipFile zip = new ZipFile(path(name + ".npz"))) {
      while (zip.getEntry(prefix + tensors.size() + ".npy") != null) {
        var entry = zip.getEntry(prefix + tensors.size() + ".npy");
        Tensor tensor = parseNpy(zip.getInputStream(entry).readAllBytes());
        tensors.add(name.equals("bfloat16") ? narrowToBfloat16(tensor) : tensor);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return tensors;
  }

  private static Tensor parseNpy(byte[] file) {
    int start = 10 + ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getShort(8);
    var header =
        Pattern.compile("'descr': '(.*?)', 'fortran_order': False, 'shape': \\((.*?)\\)")
            .matcher(new String(file, 0, start, StandardCharsets.ISO_8859_1))
            .results()
            .findFirst()
            .orElseThrow();
    byte[] data = Arrays.copyOfRange(file, start, file.length);
    long[] shape = Trace.numbers(header.group(2));
    return Tensor.fromRawBytes(data, shape, NUMPY_TYPES.get(header.group(1)));
  }

  /** NumPy has no bfloat16, so the file holds those values as floats. */
  private static Tensor narrowToBfloat16(Tensor wide) {
    ByteBuffer bits = ByteBuffer.allocate((int) wide.numel() * 2).order(ByteOrder.LITTLE_ENDIAN);
    for (float value : wide.getDataAsFloatArray()) {
      bits.putShort((short) (Float.floatToRawIntBits(value) >> 16));
    }
    return Tensor.fromRawBytes(bits.array(), wide.shape(), DType.BFLOAT16);
  }
}
