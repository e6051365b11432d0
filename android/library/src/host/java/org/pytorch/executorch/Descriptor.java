package org.pytorch.executorch;

import java.io.Closeable;
import java.io.FileDescriptor;

/** The system's number for an open file, valid until closed. This version is for a desktop. */
final class Descriptor implements Closeable {
  private final int number;

  Descriptor(FileDescriptor file) {
    number = file.valid() ? NativeBindings.desktopDescriptorNumber(file) : -1;
  }

  /** Returns -1 if the file is not open. */
  int number() {
    return number;
  }

  @Override
  public void close() {
    // The number is borrowed.
  }
}
