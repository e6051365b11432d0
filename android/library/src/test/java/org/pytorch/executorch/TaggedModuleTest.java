package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Collections;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Checks.NoCapture.class)
class TaggedModuleTest {
  @AfterEach
  void forgetTag() {
    ETDump.setTag(null);
  }

  @Test
  void theTagAndPositionHoldForItsRunsAloneAlsoWhenOneFails() {
    try (Module lookup = Models.load("lookup")) {
      ETDump.enableProfiling();
      ETDump.setTag("thread");
      lookup.tagged("own").atPosition(7).forward(Models.indices(1));
      Checks.assertError(() -> lookup.tagged("fails").forward(Models.indices(99)));
      lookup.tagged(null).forward(Models.indices(1));
      lookup.forward(Models.indices(1));
    }
    assertEquals(Arrays.asList("own", "fails", "thread"), Checks.trace().values("tag"));
    assertArrayEquals(new long[] {0, 1, 2, 3}, Checks.trace().column("context"));
    assertArrayEquals(new long[] {7, -1, -1, -1}, Checks.trace().column("position"));
  }

  @Test
  void longTagsAreCutBetweenCharacters() {
    try (Module lookup = Models.load("lookup")) {
      ETDump.enableProfiling();
      lookup.tagged(String.join("", Collections.nCopies(200, "€"))).forward(Models.indices(1));
    }
    String cut = String.join("", Collections.nCopies(42, "€"));
    assertEquals(Collections.singletonList(cut), Checks.trace().values("tag"));
  }
}
