package dev.etprof.testapp;

import android.content.ContentProvider;
import android.content.ContentValues;
import android.database.Cursor;
import android.net.Uri;
import android.os.ParcelFileDescriptor;
import java.io.FileNotFoundException;

/**
 * Serves a job's archive to {@code content read --uri content://dev.etprof.testapp.results/ID}.
 * Unlike {@code adb pull} and {@code run-as}, that needs neither storage nor a debuggable app.
 */
public final class ResultsProvider extends ContentProvider {
  @Override
  public boolean onCreate() {
    return true;
  }

  @Override
  public ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException {
    getContext().enforceCallingPermission("android.permission.DUMP", "results are for adb");
    return ParcelFileDescriptor.open(
        new Results(getContext().getFilesDir()).archive(uri.getLastPathSegment()),
        ParcelFileDescriptor.MODE_READ_ONLY);
  }

  @Override
  public String getType(Uri uri) {
    return "application/zip";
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
