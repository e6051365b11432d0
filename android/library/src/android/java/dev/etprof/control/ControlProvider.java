package dev.etprof.control;

import android.content.ContentProvider;
import android.content.ContentValues;
import android.content.pm.PackageManager;
import android.database.Cursor;
import android.net.Uri;
import android.os.Binder;
import android.os.ParcelFileDescriptor;
import java.io.FileNotFoundException;
import java.io.IOException;

/**
 * Lets {@code etprof capture} profile this app over adb, in a release build too. An app opts in by
 * declaring it in its manifest; its code has no need to call it:
 *
 * <pre>{@code
 * <provider
 *     android:name="dev.etprof.control.ControlProvider"
 *     android:authorities="${applicationId}.etprof"
 *     android:exported="true"
 *     android:permission="android.permission.DUMP" />
 * }</pre>
 *
 * <p>It answers the adb shell alone, whatever the manifest says, and does no work until asked.
 */
public final class ControlProvider extends ContentProvider {
  private final Endpoint endpoint = new Endpoint();

  /** Called by Android. */
  public ControlProvider() {}

  @Override
  public boolean onCreate() {
    return true;
  }

  /** Every request is a read: only that carries bytes, and Android guards it by the manifest. */
  @Override
  public ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException {
    Endpoint.checkCaller(
        Binder.getCallingUid(),
        getContext().checkCallingPermission("android.permission.DUMP")
            == PackageManager.PERMISSION_GRANTED);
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

  @Override
  public String getType(Uri uri) {
    return null;
  }

  @Override
  public Cursor query(Uri uri, String[] columns, String where, String[] values, String order) {
    return null;
  }

  @Override
  public Uri insert(Uri uri, ContentValues row) {
    return null;
  }

  @Override
  public int update(Uri uri, ContentValues row, String where, String[] values) {
    return 0;
  }

  @Override
  public int delete(Uri uri, String where, String[] values) {
    return 0;
  }
}
