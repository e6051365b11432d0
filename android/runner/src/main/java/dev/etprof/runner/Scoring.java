package dev.etprof.runner;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.pytorch.executorch.DType;

/** How likely a language model finds each token of a text, alone or against a reference. */
final class Scoring {
  private Scoring() {}

  /** {@code reference} is null unless the step names a second model. */
  static void run(Feeder feeder, Feeder reference, Step step, Reply reply) throws IOException {
    long[] tokens = Step.toNumbers(step.text("tokens"));
    String path = step.text("reference_file");
    Reader own = new WindowReader(feeder, tokens, (int) step.number("rows"));
    try (RandomAccessFile file = path.isEmpty() ? null : new RandomAccessFile(path, "r")) {
      Reader other = file == null ? null : new FileReader(file, step);
      if (reference != null) {
        other = new WindowReader(reference, tokens, (int) step.number("reference_rows"));
      }
      Reply.write(reply.file("scores"), score(tokens, own, other, step));
    } catch (IOException e) {
      throw path.isEmpty() ? e : new IOException("Cannot read the reference from " + path + ".", e);
    }
  }

  private static byte[] score(long[] tokens, Reader own, Reader other, Step step)
      throws IOException {
    int first = (int) step.number("first");
    int columns = other == null ? 1 : 4;
    ByteBuffer scores = ByteBuffer.allocate((tokens.length - 1 - first) * columns * 8);
    scores.order(ByteOrder.LITTLE_ENDIAN);
    Distribution actual = new Distribution((int) step.number("classes"));
    Distribution expected = new Distribution((int) step.number("classes"));
    for (int i = first; i + 1 < tokens.length; i++) {
      own.read(i, actual);
      scores.putDouble(actual.logProbability(tokens[i + 1]));
      if (other != null) {
        other.read(i, expected);
        scores.putDouble(expected.logProbability(tokens[i + 1]));
        scores.putDouble(actual.divergenceFrom(expected));
        scores.putDouble(actual.rankOfLikeliestIn(expected));
      }
    }
    return scores.array();
  }

  private interface Reader {
    /** Reads what follows a token of the window. Ask for each token in turn. */
    void read(int token, Distribution into) throws IOException;
  }

  /** The logits after each token of a window, from as few calls as the model allows. */
  private static final class WindowReader implements Reader {
    private final Feeder feeder;
    private final long[] tokens;
    private final int mostRows;
    private ByteBuffer held;
    private int firstHeld;
    private int rowsHeld;
    private int begin;
    private int fed;

    WindowReader(Feeder feeder, long[] tokens, int mostRows) {
      this.feeder = feeder;
      this.tokens = tokens;
      this.mostRows = mostRows;
    }

    @Override
    public void read(int token, Distribution into) {
      int end = mostRows > 1 ? tokens.length - 1 : token + 1;
      while (token >= firstHeld + rowsHeld) {
        // Otherwise the last call had more rows than may be held, and is repeated for the next.
        if (fed <= token) {
          begin = feeder.cached ? fed : 0;
          fed = Math.min(begin + feeder.piece, end);
        }
        firstHeld = Math.min(token, fed - 1);
        rowsHeld = Math.min(mostRows, fed - firstHeld);
        held = feeder.feed(tokens, begin, fed, begin, firstHeld, rowsHeld);
      }
      held.position((token - firstHeld) * feeder.vocabulary * feeder.dtype.elementSize());
      into.read(held, feeder.dtype);
    }
  }

  /** Logits that were computed elsewhere, one row after another. */
  private static final class FileReader implements Reader {
    private final RandomAccessFile file;
    private final DType dtype;
    private final byte[] row;

    FileReader(RandomAccessFile file, Step step) throws IOException {
      this.file = file;
      dtype = DType.fromJniCode((int) step.number("reference_dtype"));
      row = new byte[(int) step.number("classes") * dtype.elementSize()];
      file.seek(step.number("reference_offset"));
    }

    @Override
    public void read(int token, Distribution into) throws IOException {
      file.readFully(row);
      into.read(ByteBuffer.wrap(row).order(ByteOrder.LITTLE_ENDIAN), dtype);
    }
  }
}
