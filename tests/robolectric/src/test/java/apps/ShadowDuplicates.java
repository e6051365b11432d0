package apps;

import android.os.ParcelFileDescriptor;
import java.io.File;
import java.io.FileDescriptor;
import java.io.IOException;
import org.robolectric.annotation.Implementation;
import org.robolectric.annotation.Implements;
import org.robolectric.shadows.ShadowParcelFileDescriptor;
import org.robolectric.util.ReflectionHelpers;

/** Robolectric's own duplicate of a descriptor throws when it is asked for its number. */
@Implements(ParcelFileDescriptor.class)
public class ShadowDuplicates extends ShadowParcelFileDescriptor {
  @Implementation
  protected static ParcelFileDescriptor dup(FileDescriptor original) throws IOException {
    int number = ReflectionHelpers.getField(original, "fd");
    return ParcelFileDescriptor.open(
        new File("/proc/self/fd/" + number), ParcelFileDescriptor.MODE_READ_ONLY);
  }
}
