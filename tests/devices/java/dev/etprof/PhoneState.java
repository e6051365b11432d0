package dev.etprof;

import android.content.Context;

/** The test devices have no thermal status and no battery. */
public final class PhoneState {
  private PhoneState() {}

  public static void follow(Context context) {}
}
