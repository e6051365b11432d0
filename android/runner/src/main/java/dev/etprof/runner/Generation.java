package dev.etprof.runner;

import java.io.IOException;
import java.util.Arrays;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.Module;

/** A language model's loop: the prompt in pieces, then the likeliest token again and again. */
final class Generation {
  private Generation() {}

  static void run(Module module, Step step, Reply reply) throws IOException {
    boolean cached = !step.text("positions").equals("none");
    long start = step.number("start");
    int piece = (int) step.number("piece");
    long[] times = new long[(int) step.number("tokens")];
    long[] given = Step.toNumbers(step.text("prompt"));
    int prompt = given.length;
    long[] tokens = Arrays.copyOf(given, prompt + times.length);
    Feeder prefill = new Feeder(module, step, "prefill", Math.min(piece, prompt));
    Feeder decode = new Feeder(module, step, "decode", cached ? 1 : tokens.length);

    ETDump.setTag(step.text("prefill_tag"));
    long began = System.nanoTime();
    for (int done = 0; done < prompt; done += piece) {
      tokens[prompt] = prefill.feed(tokens, done, Math.min(piece, prompt - done), start + done);
    }
    times[0] = System.nanoTime() - began;

    ETDump.setTag(step.text("decode_tag"));
    for (int known = prompt + 1; known < tokens.length; known++) {
      int first = cached ? known - 1 : 0;
      began = System.nanoTime();
      tokens[known] = decode.feed(tokens, first, known - first, start + first);
      times[known - prompt] = System.nanoTime() - began;
    }
    ETDump.setTag(null);
    ETDump.setPosition(-1);
    reply.put("tokens", Reply.spaced(Arrays.copyOfRange(tokens, prompt, tokens.length)).trim());
    reply.writeTimes(0, times);
  }
}
