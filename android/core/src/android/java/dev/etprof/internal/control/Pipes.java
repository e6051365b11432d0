package dev.etprof.internal.control;

import android.content.Context;
import android.content.pm.PackageManager;
import android.net.Uri;
import android.os.Binder;
import android.os.ParcelFileDescriptor;
import dev.etprof.PhoneState;
import java.io.FileNotFoundException;
import java.io.IOException;

/** What a control provider does with a request. */
public final class Pipes {
  private Pipes() {}

  /** Checks the caller, and returns the end of a pipe from which it can read the reply. */
  public static ParcelFileDescriptor answer(Endpoint endpoint, Context context, Uri uri)
      throws FileNotFoundException {
    Endpoint.checkCaller(
        Binder.getCallingUid(),
        context.checkCallingPermission("android.permission.DUMP")
            == PackageManager.PERMISSION_GRANTED);
    PhoneState.follow(context);
    ParcelFileDescriptor[] pipe;
    try {
      pipe = ParcelFileDescriptor.createPipe();
    } catch (IOException e) {
      throw new FileNotFoundException("cannot make a pipe for the reply: " + e);
    }
    endpoint
        .answer(uri.toString())
        .sendInBackground(new ParcelFileDescriptor.AutoCloseOutputStream(pipe[1]));
    return pipe[0];
  }
}
