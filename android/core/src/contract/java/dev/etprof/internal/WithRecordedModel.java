package dev.etprof.internal;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The base of the contract suite, which runs once on each recorder. */
public abstract class WithRecordedModel {
  protected static final Capture CAPTURE = RecordedModel.CAPTURE;

  protected RecordedModel recorded;

  /** The capture is the process's, so each test starts and ends without one. */
  public static void forgetCapture() {
    Owner app = new Owner(CAPTURE, Owner.Rank.APP);
    CAPTURE.disable();
    CAPTURE.clear();
    app.start(new Settings());
    app.release();
  }

  @BeforeEach
  void loadModel() {
    forgetCapture();
    recorded = new RecordedModel("add.pte");
  }

  @AfterEach
  void closeModel() {
    recorded.close();
    forgetCapture();
  }
}
