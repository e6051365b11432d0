package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.pytorch.executorch.Checks.assertFails;
import static org.pytorch.executorch.Checks.assertIllegal;

import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TensorTest {
  private static final long[] TWO = {2};

  @Test
  void eachArrayTypeComesBackAsItWent() {
    byte[] bytes = {-1, 2};
    assertArrayEquals(bytes, Tensor.fromBlob(bytes, TWO).getDataAsByteArray());
    assertArrayEquals(bytes, Tensor.fromBlobUnsigned(bytes, TWO).getDataAsUnsignedByteArray());
    short[] shorts = {-1, 2};
    assertArrayEquals(shorts, Tensor.fromBlob(shorts, TWO).getDataAsShortArray());
    int[] ints = {-1, 2};
    assertArrayEquals(ints, Tensor.fromBlob(ints, TWO).getDataAsIntArray());
    long[] longs = {Long.MIN_VALUE, 2};
    assertArrayEquals(longs, Tensor.fromBlob(longs, TWO).getDataAsLongArray());
    float[] floats = {Float.NaN, -0f};
    assertArrayEquals(floats, Tensor.fromBlob(floats, TWO).getDataAsFloatArray());
    double[] doubles = {1e300, 2};
    assertArrayEquals(doubles, Tensor.fromBlob(doubles, TWO).getDataAsDoubleArray());
    boolean[] truths = {true, false};
    assertArrayEquals(truths, Tensor.fromBooleans(truths, TWO).getDataAsBooleanArray());
  }

  @Test
  void eachBufferTypeHasItsDtype() {
    assertEquals(DType.INT8, Tensor.fromBlob(Tensor.allocateByteBuffer(2), TWO).dtype());
    assertEquals(DType.UINT8, Tensor.fromBlobUnsigned(Tensor.allocateByteBuffer(2), TWO).dtype());
    assertEquals(DType.HALF, Tensor.fromBlob(Tensor.allocateHalfBuffer(2), TWO).dtype());
    assertEquals(DType.INT32, Tensor.fromBlob(Tensor.allocateIntBuffer(2), TWO).dtype());
    assertEquals(DType.INT64, Tensor.fromBlob(Tensor.allocateLongBuffer(2), TWO).dtype());
    assertEquals(DType.FLOAT, Tensor.fromBlob(Tensor.allocateFloatBuffer(2), TWO).dtype());
    assertEquals(7, Tensor.fromBlob(Tensor.allocateDoubleBuffer(2), TWO).dtypeJniCode());
  }

  @Test
  void arraysAndShapesAreCopied() {
    float[] data = {1, 2};
    long[] shape = {1, 2};
    Tensor tensor = Tensor.fromBlob(data, shape);
    data[0] = 9;
    shape[0] = 9;
    tensor.shape()[1] = 9;
    tensor.getDataAsFloatArray()[1] = 9;
    assertArrayEquals(new float[] {1, 2}, tensor.getDataAsFloatArray());
    assertEquals("Tensor([1, 2], dtype=torch.float32)", tensor.toString());
  }

  @Test
  void aBufferIsSharedWholeAndItsPositionIsLeftAlone() {
    FloatBuffer buffer = Tensor.allocateFloatBuffer(2).put(1);
    Tensor tensor = Tensor.fromBlob(buffer, TWO);
    buffer.put(2);
    assertArrayEquals(new float[] {1, 2}, tensor.getDataAsFloatArray());
    assertEquals(2, buffer.position());
    assertSame(buffer, tensor.getRawDataBuffer());
    assertEquals(2, buffer.position());
  }

  @ParameterizedTest
  @EnumSource(DType.class)
  void everyTypeKeepsItsRawBytes(DType dtype) {
    byte[] raw = new byte[2 * dtype.elementSize()];
    new Random(1).nextBytes(raw);
    assertArrayEquals(raw, Tensor.fromRawBytes(raw, TWO, dtype).getRawBytes());
    ByteBuffer direct = ByteBuffer.allocateDirect(raw.length).put(raw);
    assertArrayEquals(raw, Tensor.fromRawBuffer(direct, TWO, dtype).getRawBytes());
    assertArrayEquals(new byte[raw.length], Tensor.zeros(TWO, dtype).getRawBytes());
    assertIllegal(() -> Tensor.fromRawBytes(new byte[raw.length + 1], TWO, dtype), dtype);
    assertEquals(dtype.ordinal(), dtype.jniCode);
    assertEquals(dtype, DType.fromJniCode(dtype.jniCode));
  }

  @Test
  void rawBytesAreLittleEndian() {
    byte[] raw = {2, 1, 0, 0};
    assertEquals(258, Tensor.fromRawBytes(raw, new long[0], DType.INT32).getDataAsIntArray()[0]);
  }

  /** The numbers are PyTorch's: the smallest, the largest, and that of the code 0xC2. */
  @ParameterizedTest
  @CsvSource({
    "FLOAT8_E5M2, 0x1p-16, 0x7B, 57344, -3, 0x7D",
    "FLOAT8_E4M3FN, 0x1p-9, 0x7E, 448, -2.5, 0x7F",
    "FLOAT8_E5M2FNUZ, 0x1p-17, 0x7F, 57344, -1.5, 0x80",
    "FLOAT8_E4M3FNUZ, 0x1p-10, 0x7F, 240, -1.25, 0x80"
  })
  void float8IsWidened(DType dtype, float least, int last, float most, float other, int nan) {
    byte[] codes = {0, 1, (byte) last, (byte) 0xC2, (byte) nan};
    assertArrayEquals(
        new float[] {0, least, most, other, Float.NaN},
        Tensor.fromRawBytes(codes, new long[] {5}, dtype).getDataAsFloatArray());
    assertArrayEquals(new float[] {1, 1}, Tensor.ones(TWO, dtype).getDataAsFloatArray());
  }

  @Test
  void unsignedTypesAreReadAsTheirBits() {
    assertArrayEquals(new short[] {1, 1}, Tensor.ones(TWO, DType.UINT16).getDataAsShortArray());
    assertArrayEquals(new int[] {1, 1}, Tensor.ones(TWO, DType.UINT32).getDataAsIntArray());
    assertArrayEquals(new long[] {1, 1}, Tensor.ones(TWO, DType.UINT64).getDataAsLongArray());
  }

  @Test
  void onesAreOnes() {
    for (DType dtype : List.of(DType.HALF, DType.BFLOAT16, DType.FLOAT)) {
      assertArrayEquals(new float[] {1, 1}, Tensor.ones(TWO, dtype).getDataAsFloatArray());
    }
    for (DType dtype :
        List.of(DType.UINT8, DType.INT8, DType.BOOL, DType.INT16, DType.INT32, DType.INT64)) {
      byte[] one = Arrays.copyOf(new byte[] {1}, dtype.elementSize());
      assertArrayEquals(one, Tensor.ones(new long[0], dtype).getRawBytes());
    }
    assertArrayEquals(new double[] {1, 1}, Tensor.ones(TWO, DType.DOUBLE).getDataAsDoubleArray());
    assertIllegal(() -> Tensor.ones(TWO, DType.COMPLEX_FLOAT), "COMPLEX_FLOAT");
  }

  @ParameterizedTest
  @CsvSource({
    "0x0000, 0", "0x8000, -0.0", "0x0001, 0x1p-24", "0x83FF, -0x3FFp-24", "0x0400, 0x1p-14",
    "0xC100, -2.5", "0x7BFF, 65504", "0x7C00, Infinity", "0xFC00, -Infinity", "0x7E00, NaN"
  })
  void halvesWidenExactly(int bits, float value) {
    Tensor half = Tensor.fromBlob(new short[] {(short) bits}, new long[0]);
    assertArrayEquals(new float[] {value}, half.getDataAsFloatArray());
  }

  @Test
  void copyingIntoABufferStartsAtItsPositionOrWritesNothing() {
    for (DType dtype : List.of(DType.FLOAT, DType.HALF)) {
      FloatBuffer target = FloatBuffer.allocate(4).put(7);
      Tensor.ones(TWO, dtype).copyDataInto(target);
      assertThrows(
          BufferOverflowException.class, () -> Tensor.ones(TWO, dtype).copyDataInto(target));
      assertArrayEquals(new float[] {7, 1, 1, 0}, target.array());
      assertEquals(3, target.position());
    }
    ByteBuffer all = ByteBuffer.allocate(16);
    Tensor.ones(TWO, DType.INT8).copyDataInto(all);
    Tensor.ones(TWO, DType.UINT8).copyDataIntoUnsigned(all);
    assertEquals(0x01010101, all.clear().getInt(0));
    Tensor.ones(TWO, DType.HALF).copyDataInto(all.asShortBuffer());
    assertEquals(0x3C00, all.getShort(2));
    Tensor.ones(TWO, DType.INT32).copyDataInto(all.asIntBuffer());
    assertEquals(1, all.getInt(4));
    Tensor.ones(TWO, DType.INT64).copyDataInto(all.asLongBuffer());
    assertEquals(1, all.getLong(8));
    Tensor.ones(TWO, DType.DOUBLE).copyDataInto(all.asDoubleBuffer());
    assertEquals(1, all.getDouble(8));
  }

  @Test
  void readingAsAnotherTypeIsRefused() {
    Tensor tensor = Tensor.zeros(TWO, DType.QINT8);
    List<Executable> readers =
        List.of(
            tensor::getDataAsByteArray,
            tensor::getDataAsUnsignedByteArray,
            tensor::getDataAsBooleanArray,
            tensor::getDataAsShortArray,
            tensor::getDataAsIntArray,
            tensor::getDataAsLongArray,
            tensor::getDataAsFloatArray,
            tensor::getDataAsDoubleArray,
            () -> tensor.copyDataInto(ByteBuffer.allocate(2)),
            tensor::asChannelsLast);
    for (Executable reader : readers) {
      assertFails(IllegalStateException.class, reader, "torch.qint8");
    }
  }

  @Test
  void badShapesAndBuffersAreRefused() {
    assertEquals(1, Tensor.numel(new long[0]));
    assertEquals(0, Tensor.numel(new long[] {3, 0}));
    assertIllegal(() -> Tensor.fromBlob(new float[2], new long[] {-1, -2}), "negative");
    assertIllegal(() -> Tensor.fromBlob(new float[3], TWO), "2 elements", "3 elements");
    assertIllegal(() -> Tensor.fromBlob(new float[0], new long[] {1L << 32, 1L << 32}), "more");
    assertIllegal(() -> Tensor.zeros(new long[] {1L << 32}, DType.FLOAT), "more");
    assertIllegal(() -> Tensor.fromBlob(Tensor.allocateFloatBuffer(3), TWO), "3 elements");
    assertIllegal(() -> Tensor.fromBlob(FloatBuffer.allocate(2), TWO), "direct");
    assertIllegal(() -> Tensor.fromRawBuffer(ByteBuffer.allocate(2), TWO, DType.BOOL), "direct");
    FloatBuffer bigEndian = ByteBuffer.allocateDirect(8).asFloatBuffer();
    assertIllegal(() -> Tensor.fromBlob(bigEndian, TWO), "native byte order");
    assertIllegal(() -> Tensor.allocateLongBuffer(1 << 29), "2 GiB");
    assertIllegal(() -> Tensor.allocateLongBuffer(-1), "-1");
    assertIllegal(() -> DType.fromJniCode(30), "30");
    assertThrows(NullPointerException.class, () -> Tensor.fromBlob((float[]) null, TWO));
    assertThrows(NullPointerException.class, () -> Tensor.fromBlob(new float[2], null));
  }
}
