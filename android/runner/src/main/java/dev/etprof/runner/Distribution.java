package dev.etprof.runner;

import java.nio.ByteBuffer;
import org.pytorch.executorch.DType;

/** A probability for each token of a vocabulary. */
final class Distribution {
  private final float[] logits;
  private final double[] weights;
  private int likeliest;
  private double total;
  private double logTotal;

  Distribution(int classes) {
    logits = new float[classes];
    weights = new double[classes];
  }

  /** Takes the logits that start at the buffer's position. */
  void read(ByteBuffer row, DType dtype) {
    if (dtype == DType.FLOAT) {
      row.asFloatBuffer().get(logits);
    } else {
      for (int i = 0; i < logits.length; i++) {
        short bits = row.getShort(row.position() + 2 * i);
        logits[i] = dtype == DType.HALF ? fromHalf(bits) : Float.intBitsToFloat(bits << 16);
      }
    }
    likeliest = 0;
    for (int i = 1; i < logits.length; i++) {
      likeliest = logits[i] > logits[likeliest] ? i : likeliest;
    }
    double largest = logits[likeliest];
    total = 0;
    for (int i = 0; i < logits.length; i++) {
      weights[i] = Math.exp(logits[i] - largest);
      total += weights[i];
    }
    logTotal = largest + Math.log(total);
  }

  double logProbability(long token) {
    return logits[(int) token] - logTotal;
  }

  double divergenceFrom(Distribution reference) {
    double sum = 0;
    for (int i = 0; i < logits.length; i++) {
      if (reference.weights[i] > 0) {
        sum += reference.weights[i] * ((double) reference.logits[i] - logits[i]);
      }
    }
    return sum / reference.total + (logTotal - reference.logTotal);
  }

  /** Counts the tokens before the reference's likeliest. Of equal ones, the first comes first. */
  int rankOfLikeliestIn(Distribution reference) {
    float own = logits[reference.likeliest];
    int rank = 0;
    for (int i = 0; i < logits.length; i++) {
      rank += logits[i] > own || (logits[i] == own && i < reference.likeliest) ? 1 : 0;
    }
    return rank;
  }

  private static float fromHalf(short bits) {
    int sign = bits >> 15 << 31;
    int rest = (bits & 0x7FFF) << 13;
    // The product moves the exponent from a half's bias to a float's, also for subnormal numbers.
    return (bits & 0x7C00) == 0x7C00
        ? Float.intBitsToFloat(sign | rest | 0x7F800000)
        : Float.intBitsToFloat(sign | rest) * 0x1p112f;
  }
}
