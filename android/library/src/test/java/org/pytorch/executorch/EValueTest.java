package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.pytorch.executorch.Checks.assertFails;
import static org.pytorch.executorch.Checks.assertIllegal;

import java.nio.BufferUnderflowException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class EValueTest {
  private static final HexFormat HEX = HexFormat.of();

  /** The bytes are the official library's, worked out from its layout. */
  static Stream<Arguments> stored() {
    long[] one = {1};
    return Stream.of(
        arguments(EValue.optionalNone(), "00"),
        arguments(EValue.from("é🌍"), "02 00000006 c3a9f09f8c8d"),
        arguments(EValue.from(0.5), "03 3fe0000000000000"),
        arguments(EValue.from(-2L), "04 fffffffffffffffe"),
        arguments(EValue.from(true), "05 01"),
        tensor(Tensor.fromBlobUnsigned(new byte[] {-1}, one), "00 01 00000001 ff"),
        tensor(Tensor.fromBlob(new byte[] {-2}, one), "01 01 00000001 fe"),
        tensor(Tensor.fromBlob(new int[] {258}, new long[0]), "03 00 00000102"),
        tensor(Tensor.fromBlob(new long[] {3}, one), "04 01 00000001 0000000000000003"),
        tensor(Tensor.ones(one, DType.HALF), "05 01 00000001 3c00"),
        tensor(Tensor.ones(new long[] {1, 1}, DType.FLOAT), "06 02 00000001 00000001 3f800000"),
        tensor(Tensor.ones(new long[] {0}, DType.DOUBLE), "07 01 00000000"));
  }

  private static Arguments tensor(Tensor tensor, String bytes) {
    return arguments(EValue.from(tensor), "01" + bytes);
  }

  private static byte[] hex(String text) {
    return HEX.parseHex(text.replace(" ", ""));
  }

  @ParameterizedTest
  @MethodSource("stored")
  void bytesAreTheOfficialOnes(EValue value, String bytes) {
    assertArrayEquals(hex(bytes), value.toByteArray());
    EValue read = EValue.fromByteArray(hex(bytes));
    assertEquals(value.toString(), read.toString());
    if (value.isTensor()) {
      assertArrayEquals(value.toTensor().getRawBytes(), read.toTensor().getRawBytes());
      byte[] bare = hex(bytes.substring(2));
      assertArrayEquals(bare, Tensor.fromByteArray(bare).toByteArray());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', empty",
    "09, kind",
    "01 63 00, 99",
    "01 0b 00 01, BOOL",
    "01 06 ff, negative",
    "01 06 01 ffffffff, negative",
    "01 06 01 7fffffff 00, 1 bytes",
    "01 01 00 0000, 2 bytes",
    "02 7fffffff 41, only 1",
    "02 ffffffff, negative"
  })
  void wrongBytesAreRefused(String bytes, String word) {
    assertIllegal(() -> EValue.fromByteArray(hex(bytes)), word);
  }

  @ParameterizedTest
  @ValueSource(strings = {"01", "01 06", "01 06 01 0000", "02 00", "03 00", "04", "05"})
  void aCutHeaderUnderflows(String bytes) {
    assertThrows(BufferUnderflowException.class, () -> EValue.fromByteArray(hex(bytes)));
  }

  @Test
  void alteredBytesAreReadOrRefusedButNeverTrusted() {
    Random random = new Random(7);
    List<byte[]> seeds = stored().map(row -> hex((String) row.get()[1])).toList();
    int accepted = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] seed = seeds.get(random.nextInt(seeds.size()));
      byte[] bytes = Arrays.copyOf(seed, Math.max(1, seed.length + random.nextInt(3) - 1));
      bytes[random.nextInt(bytes.length)] = (byte) (random.nextInt(12) - 2);
      EValue value;
      try {
        value = EValue.fromByteArray(bytes);
      } catch (IllegalArgumentException | BufferUnderflowException refused) {
        continue;
      }
      if (value.isTensor()) {
        assertArrayEquals(bytes, value.toByteArray());
        accepted++;
      }
    }
    assertTrue(accepted > 500);
  }

  @Test
  void whatTheFormatCannotHoldIsRefused() {
    assertIllegal(Tensor.ones(new long[0], DType.BOOL)::toByteArray, "BOOL");
    assertIllegal(Tensor.ones(new long[4], DType.FLOAT).asChannelsLast()::toByteArray, "layout");
    assertIllegal(Tensor.ones(new long[] {0, 1L << 31}, DType.FLOAT)::toByteArray, "shape");
  }

  @Test
  void aValueIsOfExactlyOneKind() {
    List<EValue> values = stored().limit(6).map(row -> (EValue) row.get()[0]).toList();
    List<Predicate<EValue>> tests =
        List.of(
            EValue::isNone,
            EValue::isString,
            EValue::isDouble,
            EValue::isInt,
            EValue::isBool,
            EValue::isTensor);
    for (int i = 0; i < values.size(); i++) {
      for (int j = 0; j < tests.size(); j++) {
        assertEquals(i == j, tests.get(j).test(values.get(i)));
      }
    }
    assertFails(IllegalStateException.class, EValue.from(1L)::toDouble, "Double", "Int");
    assertFails(IllegalStateException.class, EValue.optionalNone()::toTensor, "Tensor", "None");
    assertThrows(NullPointerException.class, () -> EValue.from((Tensor) null));
    assertThrows(NullPointerException.class, () -> EValue.from((String) null));
  }
}
