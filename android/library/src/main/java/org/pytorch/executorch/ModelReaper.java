package org.pytorch.executorch;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** Frees the native models of modules that were collected without being destroyed. */
final class ModelReaper implements Runnable {
  private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

  /** Every live model, with the buffer that it reads, if any: both must outlive the module. */
  private static final Map<Ticket, ByteBuffer> LIVE = new HashMap<>();

  static {
    Thread thread = new Thread(new ModelReaper(), "etprof-reaper");
    thread.setDaemon(true);
    thread.start();
  }

  private ModelReaper() {}

  static Ticket watch(Object owner, long address, ByteBuffer borrowed) {
    Ticket ticket = new Ticket(owner, address);
    synchronized (LIVE) {
      LIVE.put(ticket, borrowed);
    }
    return ticket;
  }

  @Override
  public void run() {
    while (true) {
      try {
        ((Ticket) COLLECTED.remove()).free();
      } catch (InterruptedException ignored) {
        // Nobody owns this thread, and models still need freeing.
      }
    }
  }

  /** Frees one native model, either when it is destroyed or after its module is collected. */
  static final class Ticket extends PhantomReference<Object> {
    private long address;

    private Ticket(Object owner, long address) {
      super(owner, COLLECTED);
      this.address = address;
    }

    /** Later calls do nothing. */
    synchronized void free() {
      if (address != 0) {
        NativeBindings.freeModel(address);
        address = 0;
        synchronized (LIVE) {
          LIVE.remove(this);
        }
      }
    }
  }
}
