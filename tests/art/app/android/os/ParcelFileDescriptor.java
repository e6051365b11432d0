package android.os;

import android.system.ErrnoException;
import android.system.Os;
import java.io.FileDescriptor;
import java.io.IOException;
import libcore.io.IoUtils;

public final class ParcelFileDescriptor {
  private final FileDescriptor file;

  private ParcelFileDescriptor(FileDescriptor file) {
    this.file = file;
  }

  public static ParcelFileDescriptor dup(FileDescriptor original) throws IOException {
    try {
      return new ParcelFileDescriptor(Os.dup(original));
    } catch (ErrnoException e) {
      throw e.rethrowAsIOException();
    }
  }

  public int getFd() {
    return file.getInt$();
  }

  public void close() throws IOException {
    IoUtils.close(file);
  }
}
