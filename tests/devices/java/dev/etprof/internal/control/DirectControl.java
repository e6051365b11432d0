package dev.etprof.internal.control;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.pytorch.executorch.NativeRecorder;

/** The real endpoint with no provider before it. Robolectric tests the provider. */
public final class DirectControl {
  private final Endpoint endpoint = new Endpoint(NativeRecorder.CAPTURE);

  public InputStream open(String uri) throws IOException {
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    endpoint.answer(uri).writeTo(reply);
    return new ByteArrayInputStream(reply.toByteArray());
  }
}
