package standin;

final class Crashes {
  private Crashes() {}

  /** On Android an uncaught exception on any thread ends the whole app. */
  static void endTheProcess() {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          System.err.println("FATAL EXCEPTION: " + thread.getName());
          error.printStackTrace();
          Runtime.getRuntime().halt(10);
        });
  }
}
