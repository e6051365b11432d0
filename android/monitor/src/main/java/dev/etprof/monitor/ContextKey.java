package dev.etprof.monitor;

import dev.etprof.internal.TrailerKeys;
import java.util.Arrays;

/**
 * The circumstances of a run. A reusable one is filled in for each run and looked up, so that a
 * run of a known kind allocates nothing.
 */
final class ContextKey implements Cloneable {
  static final int NO_SHAPES = -1;
  static final long NO_TENSOR = -1;

  /** Null for all that were past the limit of methods. */
  Origin origin;

  String tag = "";
  int phoneState;
  boolean overflow;
  boolean loads;

  /** For each input, NO_TENSOR or its rank and sizes. */
  long[] numbers = {};

  /** How many of the numbers are used, or NO_SHAPES. */
  int length = NO_SHAPES;

  static ContextKey reusable() {
    ContextKey key = new ContextKey();
    key.numbers = new long[TrailerKeys.MAX_SHAPE_NUMBERS];
    return key;
  }

  /** Packs both into a number that is 0 when both are unknown. */
  static int phoneState(int thermalStatus, int batterySaver) {
    return (thermalStatus + 1) << 8 | (batterySaver + 1);
  }

  static int thermalStatus(int phoneState) {
    return (phoneState >> 8) - 1;
  }

  static int batterySaver(int phoneState) {
    return (phoneState & 0xff) - 1;
  }

  void set(Origin newOrigin, String newTag, int newPhoneState) {
    origin = newOrigin;
    tag = newTag;
    phoneState = newPhoneState;
    overflow = false;
    length = NO_SHAPES;
  }

  /** Uses whichever argument is not null. Shapes with too many numbers are left out. */
  void setShapes(long[] onlyShape, long[][] shapes) {
    if (onlyShape != null) {
      length = 0;
      append(onlyShape);
    } else if (shapes != null) {
      length = 0;
      for (int i = 0; i < shapes.length && length != NO_SHAPES; i++) {
        append(shapes[i]);
      }
    }
  }

  /** Drops the shapes from the key. A second call drops the tag and the phone's state too. */
  void widen() {
    if (overflow) {
      tag = "";
      phoneState = 0;
    }
    overflow = true;
    length = NO_SHAPES;
  }

  ContextKey copy() {
    try {
      ContextKey copy = (ContextKey) clone();
      copy.numbers = Arrays.copyOf(numbers, Math.max(0, length));
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  private void append(long[] shape) {
    int rank = shape == null ? 0 : shape.length;
    if (rank >= numbers.length - length) {
      length = NO_SHAPES;
      return;
    }
    numbers[length++] = shape == null ? NO_TENSOR : rank;
    for (int i = 0; i < rank; i++) {
      numbers[length++] = shape[i];
    }
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof ContextKey)) {
      return false;
    }
    ContextKey that = (ContextKey) other;
    boolean same =
        length == that.length
            && phoneState == that.phoneState
            && overflow == that.overflow
            && loads == that.loads
            && origin.equals(that.origin)
            && tag.equals(that.tag);
    for (int i = 0; same && i < length; i++) {
      same = numbers[i] == that.numbers[i];
    }
    return same;
  }

  @Override
  public int hashCode() {
    int hash = (origin.hashCode() * 31 + tag.hashCode()) * 31 + phoneState;
    for (int i = 0; i < length; i++) {
      hash = hash * 31 + (int) numbers[i];
    }
    return hash;
  }
}
