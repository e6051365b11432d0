package standin;

import android.app.Instrumentation;
import android.content.Context;
import android.os.Bundle;
import java.io.File;

/**
 * The process that {@code am instrument} starts: FILES CLASS [KEY VALUE]... It prints the
 * result's code, keys and values, each followed by a zero byte.
 */
public final class InstrumentedProcess {
  private InstrumentedProcess() {}

  public static void main(String[] arguments) throws ReflectiveOperationException {
    Crashes.endTheProcess();
    Bundle extras = new Bundle();
    for (int i = 2; i < arguments.length; i += 2) {
      extras.putString(arguments[i], arguments[i + 1]);
    }
    var instrumentation =
        (Instrumentation) Class.forName(arguments[1]).getConstructor().newInstance();
    instrumentation.init(
        new Context(new File(arguments[0])), InstrumentedProcess::finished);
    instrumentation.onCreate(extras);
  }

  private static void finished(int code, Bundle results) {
    System.out.print(code + "\0");
    results.values().forEach((key, value) -> System.out.print(key + "\0" + value + "\0"));
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }
}
