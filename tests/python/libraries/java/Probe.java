import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.Module;

/** Shows what an app sees when the native library may be absent or wrong. */
public class Probe {
  public static void main(String[] args) {
    System.out.println("enable: " + ETDump.enableProfiling(args[1]));
    System.out.println("error: " + ETDump.status().getLastError());
    for (int attempt = 0; attempt < 2; attempt++) {
      try {
        Module.load(args[0]).destroy();
        System.out.println("load: done");
      } catch (UnsatisfiedLinkError e) {
        System.out.println("load: " + e.getMessage());
      }
    }
    System.out.println("enabled: " + ETDump.isProfilingEnabled());
    System.out.println("write: " + ETDump.writeETDump());
    System.out.println("data: " + (ETDump.getETDumpData() != null));
    ETDump.disableProfiling();
    ETDump.clear();
  }
}
