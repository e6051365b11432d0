import java.io.Closeable;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.pytorch.executorch.BackendOption;
import org.pytorch.executorch.BackendOptionsMap;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.ExecutorchRuntimeException;
import org.pytorch.executorch.ExecutorchRuntimeException.ExecutorchInvalidArgumentException;
import org.pytorch.executorch.MethodMetadata;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.annotations.Experimental;

/**
 * Uses each member of the official library's core (ExecuTorch 1.5) as a Java 8 app would, from
 * outside the package and with no checked exception. Takes the path of add.pte.
 */
@Experimental
public class OfficialCaller {
  private static final long[] SHAPE = {2, 2};

  public static void main(String[] args) {
    modules(args[0]);
    arrays();
    buffers();
    values();
    runtime(args[0]);
    errors();
    System.out.println("done");
  }

  private static void modules(String path) {
    BackendOptionsMap options = new BackendOptionsMap();
    same(true, options.isEmpty());
    options = options.setInt("XnnpackBackend", "workspace_sharing_mode", 1);
    Module[] modules = {
      Module.load(path),
      Module.load(path, Module.LOAD_MODE_FILE),
      Module.load(path, Module.LOAD_MODE_MMAP, 1),
      Module.load(path, options),
      Module.load(path, options, Module.LOAD_MODE_MMAP_USE_MLOCK),
      Module.load(path, options, Module.LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS, 1)
    };
    EValue one = EValue.from(Tensor.ones(SHAPE, DType.FLOAT));
    for (Module module : modules) {
      module.loadMethod("forward");
      EValue[] twos = module.forward(one, one);
      EValue[] threes = module.execute("forward", twos[0], one);
      same(new float[] {3, 3, 3, 3}, threes[0].toTensor().getDataAsFloatArray());
      same(new String[] {"forward"}, module.getMethods());
      MethodMetadata metadata = module.getMethodMetadata("forward");
      same("forward", metadata.getName());
      same(new String[0], metadata.getBackends());
      String[] log = module.readLogBuffer();
      same(log, Module.readLogBufferStatic());
      same(false, module.etdump() || module.etdump("never-written.etdump"));
      module.destroy();
      module.close();
    }
    Closeable closeable = modules[0];
    same(Module.class, closeable.getClass());
    BackendOption option = new BackendOption("key", 7);
    same("key", option.getKey());
    same(7, option.getValue());
  }

  private static void arrays() {
    byte[] bytes = {1, 2, 3, 4};
    same(bytes, Tensor.fromBlob(bytes, SHAPE).getDataAsByteArray());
    same(bytes, Tensor.fromBlobUnsigned(bytes, SHAPE).getDataAsUnsignedByteArray());
    same(new short[4], Tensor.fromBlob(new short[4], SHAPE).getDataAsShortArray());
    same(new float[4], Tensor.fromBlob(new short[4], SHAPE).getDataAsFloatArray());
    same(new int[4], Tensor.fromBlob(new int[4], SHAPE).getDataAsIntArray());
    same(new long[4], Tensor.fromBlob(new long[4], SHAPE).getDataAsLongArray());
    same(new float[4], Tensor.fromBlob(new float[4], SHAPE).getDataAsFloatArray());
    same(new double[4], Tensor.fromBlob(new double[4], SHAPE).getDataAsDoubleArray());
    Tensor tensor = Tensor.fromByteArray(Tensor.zeros(SHAPE, DType.FLOAT).toByteArray());
    same(4L, tensor.numel());
    same(4L, Tensor.numel(tensor.shape()));
    same(DType.fromJniCode(tensor.dtypeJniCode()), tensor.dtype());
    same("Tensor([2, 2], dtype=torch.float32)", tensor.toString());
    same(
        "[UINT8, INT8, INT16, INT32, INT64, HALF, FLOAT, DOUBLE, COMPLEX_HALF, COMPLEX_FLOAT,"
            + " COMPLEX_DOUBLE, BOOL, QINT8, QUINT8, QINT32, BFLOAT16, QINT4X2, QINT2X4, BITS1X8,"
            + " BITS2X4, BITS4X2, BITS8, BITS16]",
        Arrays.toString(Arrays.copyOf(DType.values(), DType.BITS16.ordinal() + 1)));
    for (DType dtype : DType.values()) {
      same(dtype.ordinal(), dtype.jniCode);
    }
  }

  private static void buffers() {
    ByteBuffer bytes = Tensor.allocateByteBuffer(4);
    Tensor.fromBlob(bytes, SHAPE).copyDataInto(ByteBuffer.allocate(4));
    Tensor.fromBlobUnsigned(bytes, SHAPE).copyDataIntoUnsigned(ByteBuffer.allocate(4));
    ShortBuffer halves = Tensor.allocateHalfBuffer(4);
    Tensor.fromBlob(halves, SHAPE).copyDataInto(ShortBuffer.allocate(4));
    IntBuffer ints = Tensor.allocateIntBuffer(4);
    Tensor.fromBlob(ints, SHAPE).copyDataInto(IntBuffer.allocate(4));
    LongBuffer longs = Tensor.allocateLongBuffer(4);
    Tensor.fromBlob(longs, SHAPE).copyDataInto(LongBuffer.allocate(4));
    FloatBuffer floats = Tensor.allocateFloatBuffer(4);
    Tensor.fromBlob(floats, SHAPE).copyDataInto(FloatBuffer.allocate(4));
    DoubleBuffer doubles = Tensor.allocateDoubleBuffer(4);
    Tensor.fromBlob(doubles, SHAPE).copyDataInto(DoubleBuffer.allocate(4));
    Buffer raw = Tensor.fromBlob(floats, SHAPE).getRawDataBuffer();
    same(floats, raw);
  }

  private static void values() {
    same(true, EValue.optionalNone().isNone());
    same(true, EValue.from(Tensor.ones(SHAPE, DType.INT8)).isTensor());
    same(true, EValue.from(true).isBool() && EValue.from(true).toBool());
    same(true, EValue.from(1).isInt() && EValue.from(1f).isDouble() && EValue.from("").isString());
    same(7L, EValue.from(7L).toInt());
    same(0.5, EValue.from(0.5).toDouble());
    EValue text = EValue.fromByteArray(EValue.from("text").toByteArray());
    same(text.mData, text.toStr());
    same(2, text.mTypeCode);
  }

  private static void runtime(String path) {
    ExecuTorchRuntime runtime = ExecuTorchRuntime.getRuntime();
    same(runtime, ExecuTorchRuntime.getRuntime());
    String[] operators = ExecuTorchRuntime.getRegisteredOps();
    String[] backends = ExecuTorchRuntime.getRegisteredBackends();
    same(true, operators.length > 0 && backends.length > 0);
    ExecuTorchRuntime.validateFilePath(path, "model");
  }

  private static void errors() {
    RuntimeException made = ExecutorchRuntimeException.makeExecutorchException(0x12, "details");
    same(ExecutorchInvalidArgumentException.class, made.getClass());
    ExecutorchRuntimeException error = new ExecutorchInvalidArgumentException("details");
    same(0x12, error.getErrorCode());
    same(true, error.getMessage().startsWith("[ExecuTorch Error 0x12]"));
    String log = new ExecutorchRuntimeException(1, null).getDetailedError();
    same(log, new ExecutorchRuntimeException(1, "details", made).getDetailedError());
    countUp(
        0x00,
        ExecutorchRuntimeException.OK,
        ExecutorchRuntimeException.INTERNAL,
        ExecutorchRuntimeException.INVALID_STATE,
        ExecutorchRuntimeException.END_OF_METHOD,
        ExecutorchRuntimeException.ALREADY_LOADED);
    countUp(
        0x10,
        ExecutorchRuntimeException.NOT_SUPPORTED,
        ExecutorchRuntimeException.NOT_IMPLEMENTED,
        ExecutorchRuntimeException.INVALID_ARGUMENT,
        ExecutorchRuntimeException.INVALID_TYPE,
        ExecutorchRuntimeException.OPERATOR_MISSING,
        ExecutorchRuntimeException.REGISTRATION_EXCEEDING_MAX_KERNELS,
        ExecutorchRuntimeException.REGISTRATION_ALREADY_REGISTERED);
    countUp(
        0x20,
        ExecutorchRuntimeException.NOT_FOUND,
        ExecutorchRuntimeException.MEMORY_ALLOCATION_FAILED,
        ExecutorchRuntimeException.ACCESS_FAILED,
        ExecutorchRuntimeException.INVALID_PROGRAM,
        ExecutorchRuntimeException.INVALID_EXTERNAL_DATA,
        ExecutorchRuntimeException.OUT_OF_RESOURCES);
    countUp(
        0x30,
        ExecutorchRuntimeException.DELEGATE_INVALID_COMPATIBILITY,
        ExecutorchRuntimeException.DELEGATE_MEMORY_ALLOCATION_FAILED,
        ExecutorchRuntimeException.DELEGATE_INVALID_HANDLE);
  }

  private static void countUp(int first, int... codes) {
    for (int i = 0; i < codes.length; i++) {
      same(first + i, codes[i]);
    }
  }

  private static void same(Object expected, Object actual) {
    if (!Objects.deepEquals(expected, actual)) {
      throw new AssertionError(Arrays.deepToString(new Object[] {expected, actual}));
    }
  }
}
