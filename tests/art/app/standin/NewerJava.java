package standin;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sun.nio.ch.DirectBuffer;

/** The methods that the tests call and Android 10 lacks. See RedirectNewCalls. */
public final class NewerJava {
  private NewerJava() {}

  public static Path of(String first, String[] more) {
    return Paths.get(first, more);
  }

  public static String readString(Path file) throws IOException {
    return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
  }

  public static Path writeString(Path file, CharSequence text, OpenOption[] options)
      throws IOException {
    return Files.write(file, text.toString().getBytes(StandardCharsets.UTF_8), options);
  }

  public static byte[] readAllBytes(InputStream in) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    byte[] chunk = new byte[8192];
    for (int count; (count = in.read(chunk)) >= 0; ) {
      all.write(chunk, 0, count);
    }
    return all.toByteArray();
  }

  /** On ART, a lone {@code System.gc()} collects nothing. */
  public static void gc() {
    Runtime.getRuntime().gc();
  }

  public static <T> List<T> toList(Stream<T> stream) {
    return stream.collect(Collectors.toList());
  }

  public static Stream<String> lines(String text) {
    return new BufferedReader(new StringReader(text)).lines();
  }

  public static Stream<MatchResult> results(Matcher matcher) {
    Stream.Builder<MatchResult> all = Stream.builder();
    while (matcher.find()) {
      all.add(matcher.toMatchResult());
    }
    return all.build();
  }

  public static String toString(ByteArrayOutputStream bytes, Charset charset) {
    return new String(bytes.toByteArray(), charset);
  }

  public static ByteBuffer put(ByteBuffer buffer, int index, byte[] bytes) {
    position(buffer.duplicate(), index).put(bytes);
    return buffer;
  }

  public static ByteBuffer alignedSlice(ByteBuffer buffer, int alignment) {
    long address = ((DirectBuffer) buffer).address();
    return position(buffer.duplicate(), (int) (-address & (alignment - 1))).slice();
  }

  public static ByteBuffer position(ByteBuffer buffer, int position) {
    return (ByteBuffer) buffer.position(position);
  }

  public static ByteBuffer limit(ByteBuffer buffer, int limit) {
    return (ByteBuffer) buffer.limit(limit);
  }
}
