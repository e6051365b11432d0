package dev.etprof.internal.control;

/** A request that is not carried out. Programs branch on the code; people read the message. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  final String code;

  Refusal(String code, String message) {
    super(message);
    this.code = code;
  }
}
