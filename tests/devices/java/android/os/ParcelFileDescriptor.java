package android.os;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.InputStream;

public record ParcelFileDescriptor(InputStream stream) {
  public static final int MODE_READ_ONLY = 0x10000000;

  public static ParcelFileDescriptor open(File file, int mode) throws FileNotFoundException {
    return new ParcelFileDescriptor(new FileInputStream(file));
  }
}
