package dev.etprof.runner;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;

/** A language model's loop: the prompt in pieces, then the likeliest token again and again. */
final class Generation {
  /** Kept between generations, or their garbage would count as the model's memory. */
  private static int[] floatRow = {};

  private static short[] halfRow = {};

  private Generation() {}

  static void run(Feeder prefill, Feeder decode, Step step, Reply reply) throws IOException {
    long start = step.number("start");
    long[] stop = Step.toNumbers(step.text("stop"));
    Arrays.sort(stop);
    long[] probes = Step.toNumbers(step.text("probes"));
    long[] times = new long[(int) step.number("tokens")];
    long[] given = Step.toNumbers(step.text("prompt"));
    int prompt = given.length;
    long[] tokens = Arrays.copyOf(given, prompt + times.length);

    ETDump.setTag("encoder");
    long began = System.nanoTime();
    prefill.encode();
    ETDump.setTag("prefill");
    for (int done = 0; done < prompt; done += prefill.piece) {
      int end = Math.min(done + prefill.piece, prompt);
      tokens[prompt] = nextToken(prefill, tokens, done, end, start + done);
    }
    times[0] = System.nanoTime() - began;

    ETDump.setTag("decode");
    int known = prompt + 1;
    for (; known < tokens.length && Arrays.binarySearch(stop, tokens[known - 1]) < 0; known++) {
      int first = decode.cached ? known - 1 : 0;
      began = System.nanoTime();
      tokens[known] = nextToken(decode, tokens, first, known, start + first);
      times[known - prompt] = System.nanoTime() - began;
    }

    // Probes follow with no pause, since a step after a pause is up to three times slower.
    ETDump.setTag("probe");
    for (long position : probes) {
      nextToken(decode, tokens, known - 1, known, position);
    }
    ETDump.setTag(null);
    ETDump.setPosition(-1);
    reply.put("tokens", Reply.spaced(Arrays.copyOfRange(tokens, prompt, known)).trim());
    reply.writeTimes(0, Arrays.copyOf(times, known - prompt));
  }

  /** Returns the likeliest token to follow those from {@code begin} up to {@code end}. */
  private static long nextToken(Feeder feeder, long[] tokens, int begin, int end, long position) {
    ByteBuffer row = feeder.feed(tokens, begin, end, position, end - 1, 1);
    boolean isFloat = feeder.dtype == DType.FLOAT;
    int count = feeder.vocabulary;
    if (isFloat) {
      floatRow = floatRow.length == count ? floatRow : new int[count];
      row.asIntBuffer().get(floatRow);
    } else {
      halfRow = halfRow.length == count ? halfRow : new short[count];
      row.asShortBuffer().get(halfRow);
    }
    // Floats of every format are ordered as their bits are, once the negative ones are reversed.
    int place = 0;
    int largest = Integer.MIN_VALUE;
    for (int i = 0; i < count; i++) {
      int bits = isFloat ? floatRow[i] : halfRow[i];
      int rank = bits ^ (bits >> 31 >>> 1);
      if (rank > largest) {
        largest = rank;
        place = i;
      }
    }
    return place;
  }
}
