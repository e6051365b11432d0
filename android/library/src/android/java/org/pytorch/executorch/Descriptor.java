package org.pytorch.executorch;

import android.os.ParcelFileDescriptor;
import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.IOException;

/** The system's number for an open file, valid until closed. This version is for Android. */
final class Descriptor implements Closeable {
  /** Android's public API tells only a duplicate's number. */
  private final ParcelFileDescriptor duplicate;

  Descriptor(FileDescriptor file) {
    try {
      duplicate = file.valid() ? ParcelFileDescriptor.dup(file) : null;
    } catch (IOException e) {
      throw new IllegalArgumentException("Cannot load model: " + e.getMessage(), e);
    }
  }

  /** Returns -1 if the file is not open. */
  int number() {
    return duplicate == null ? -1 : duplicate.getFd();
  }

  @Override
  public void close() {
    try {
      if (duplicate != null) {
        duplicate.close();
      }
    } catch (IOException ignored) {
      // Nothing was written, so nothing is lost.
    }
  }
}
