package android.net;

import java.net.URI;

public record Uri(String text) {
  public String getLastPathSegment() {
    String[] segments = URI.create(text).getPath().split("/");
    return segments.length < 2 ? null : segments[segments.length - 1];
  }

  @Override
  public String toString() {
    return text;
  }
}
