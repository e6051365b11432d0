package android.content;

import android.database.Cursor;
import android.net.Uri;
import android.os.ParcelFileDescriptor;
import java.io.FileNotFoundException;

public abstract class ContentProvider {
  private Context context;

  /** Android's {@code attachInfo}. */
  public final void attach(Context context) {
    this.context = context;
    onCreate();
  }

  public final Context getContext() {
    return context;
  }

  public abstract boolean onCreate();

  public abstract ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException;

  public abstract String getType(Uri uri);

  public abstract Cursor query(
      Uri uri, String[] columns, String where, String[] values, String order);

  public abstract Uri insert(Uri uri, ContentValues row);

  public abstract int update(Uri uri, ContentValues row, String where, String[] values);

  public abstract int delete(Uri uri, String where, String[] values);
}
