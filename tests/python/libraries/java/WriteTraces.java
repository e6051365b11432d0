import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** Writes traces of chain400 where writing may fail. Takes a scenario, the model and a path. */
public class WriteTraces {
  private static Module module;

  public static void main(String[] args) throws Exception {
    module = Module.load(args[1]);
    Path file = Path.of(args[2]);
    ETDump.enableProfiling(args[2]);
    switch (args[0]) {
      case "once" -> {
        System.out.println("user: " + System.getProperty("user.name"));
        runAndWrite(3);
      }
      case "forever" -> {
        runAndWrite(300);
        while (true) {
          run(1);
          ETDump.writeETDump();
        }
      }
      case "outgrow" -> {
        runAndWrite(1);
        byte[] old = Files.readAllBytes(file);
        runAndWrite(99);
        System.out.println("old file intact: " + Arrays.equals(old, Files.readAllBytes(file)));
        System.out.println("files: " + Arrays.toString(file.getParent().toFile().list()));
        ETDump.clear();
        runAndWrite(2);
      }
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  private static void run(int times) {
    long[] shape = module.getMethodMetadata("forward").getInputs().get(0).getShape();
    for (int i = 0; i < times; i++) {
      module.forward(EValue.from(Tensor.ones(shape, DType.FLOAT)));
    }
  }

  private static void runAndWrite(int times) {
    run(times);
    String result = ETDump.writeETDump() ? "written" : ETDump.status().getLastError();
    long runs = ETDump.getETDumpData() == null ? 0 : ETDump.status().getRunsKept();
    System.out.println(runs + " runs: " + result);
  }
}
