package standin;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs the test classes that it is given by name, since JUnit cannot search a dex file. */
public final class RunTests {
  private RunTests() {}

  public static void main(String[] classes) throws IOException {
    List<String> leftOut = Files.readAllLines(Paths.get(System.getProperty("etprof.leftOut")));
    PostDiscoveryFilter filter =
        new PostDiscoveryFilter() {
          @Override
          public FilterResult apply(TestDescriptor test) {
            return FilterResult.includedIf(!isListed(test, leftOut));
          }
        };
    LauncherDiscoveryRequestBuilder request =
        LauncherDiscoveryRequestBuilder.request().filters(filter);
    for (String name : classes) {
      request.selectors(DiscoverySelectors.selectClass(name));
    }
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create(LauncherConfig.builder().addTestEngines(new JupiterTestEngine()).build())
        .execute(request.build(), listener);
    TestExecutionSummary summary = listener.getSummary();
    PrintWriter out = new PrintWriter(System.out);
    summary.printFailuresTo(out, 12);
    long passed = summary.getTestsSucceededCount();
    long failed = summary.getTotalFailureCount();
    out.println(passed + " passed, " + failed + " failed");
    out.flush();
    Runtime.getRuntime().halt(passed > 0 && failed == 0 ? 0 : 1);
  }

  private static boolean isListed(TestDescriptor test, List<String> names) {
    Object source = test.getSource().orElse(null);
    if (!(source instanceof MethodSource)) {
      return false;
    }
    MethodSource method = (MethodSource) source;
    String type = method.getClassName().replaceFirst(".*\\.", "");
    return names.contains(type) || names.contains(type + "#" + method.getMethodName());
  }
}
