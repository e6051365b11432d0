package android.os;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;

/** Open for reading or for writing, so one of its two ends is null. */
public record ParcelFileDescriptor(InputStream readEnd, OutputStream writeEnd) {
  public static final int MODE_READ_ONLY = 0x10000000;

  public static class AutoCloseOutputStream extends BufferedOutputStream {
    public AutoCloseOutputStream(ParcelFileDescriptor descriptor) {
      super(descriptor.writeEnd());
    }
  }

  public static ParcelFileDescriptor open(File file, int mode) throws FileNotFoundException {
    return new ParcelFileDescriptor(new FileInputStream(file), null);
  }

  /** A real pipe, which blocks its writer when it is full. */
  public static ParcelFileDescriptor[] createPipe() throws IOException {
    Pipe pipe = Pipe.open();
    return new ParcelFileDescriptor[] {
      new ParcelFileDescriptor(Channels.newInputStream(pipe.source()), null),
      new ParcelFileDescriptor(null, Channels.newOutputStream(pipe.sink()))
    };
  }
}
