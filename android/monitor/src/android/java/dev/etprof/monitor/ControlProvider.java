package dev.etprof.monitor;

import android.content.ContentProvider;
import android.content.ContentValues;
import android.database.Cursor;
import android.net.Uri;
import android.os.ParcelFileDescriptor;
import dev.etprof.internal.control.Endpoint;
import dev.etprof.internal.control.Pipes;
import java.io.FileNotFoundException;

/**
 * Lets {@code etprof capture} profile this app over adb, in a release build too. An app opts in by
 * declaring it in its manifest; its code has no need to call it:
 *
 * <pre>{@code
 * <provider
 *     android:name="dev.etprof.monitor.ControlProvider"
 *     android:authorities="${applicationId}.etprof"
 *     android:exported="true"
 *     android:permission="android.permission.DUMP" />
 * }</pre>
 *
 * <p>It answers the adb shell alone, whatever the manifest says, and does no work until asked.
 */
public final class ControlProvider extends ContentProvider {
  private final Endpoint endpoint = new Endpoint(Monitor.CAPTURE);

  /** Called by Android. */
  public ControlProvider() {}

  @Override
  public boolean onCreate() {
    return true;
  }

  /** Every request is a read: only that carries bytes, and Android guards it by the manifest. */
  @Override
  public ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException {
    return Pipes.answer(endpoint, getContext(), uri);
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
