package org.pytorch.executorch;

/**
 * A load or a run failed. The message holds ExecuTorch's error code, its meaning and the reason.
 *
 * <p>The module that threw it stays usable.
 */
public class ExecutorchRuntimeException extends RuntimeException {
  /** 0x00: no error. */
  public static final int OK = NativeBindings.ERROR_OK;

  /** 0x01: internal error. */
  public static final int INTERNAL = NativeBindings.ERROR_INTERNAL;

  /** 0x02: invalid state. */
  public static final int INVALID_STATE = NativeBindings.ERROR_INVALID_STATE;

  /** 0x03: end of method. */
  public static final int END_OF_METHOD = NativeBindings.ERROR_END_OF_METHOD;

  /** 0x04: already loaded. */
  public static final int ALREADY_LOADED = NativeBindings.ERROR_ALREADY_LOADED;

  /** 0x10: not supported. */
  public static final int NOT_SUPPORTED = NativeBindings.ERROR_NOT_SUPPORTED;

  /** 0x11: not implemented. */
  public static final int NOT_IMPLEMENTED = NativeBindings.ERROR_NOT_IMPLEMENTED;

  /** 0x12: invalid argument. */
  public static final int INVALID_ARGUMENT = NativeBindings.ERROR_INVALID_ARGUMENT;

  /** 0x13: invalid type. */
  public static final int INVALID_TYPE = NativeBindings.ERROR_INVALID_TYPE;

  /** 0x14: operator missing. */
  public static final int OPERATOR_MISSING = NativeBindings.ERROR_OPERATOR_MISSING;

  /** 0x15: too many kernels registered. */
  public static final int REGISTRATION_EXCEEDING_MAX_KERNELS =
      NativeBindings.ERROR_REGISTRATION_EXCEEDING_MAX_KERNELS;

  /** 0x16: kernel already registered. */
  public static final int REGISTRATION_ALREADY_REGISTERED =
      NativeBindings.ERROR_REGISTRATION_ALREADY_REGISTERED;

  /** 0x20: not found. */
  public static final int NOT_FOUND = NativeBindings.ERROR_NOT_FOUND;

  /** 0x21: memory allocation failed. */
  public static final int MEMORY_ALLOCATION_FAILED = NativeBindings.ERROR_MEMORY_ALLOCATION_FAILED;

  /** 0x22: access failed. */
  public static final int ACCESS_FAILED = NativeBindings.ERROR_ACCESS_FAILED;

  /** 0x23: invalid program. */
  public static final int INVALID_PROGRAM = NativeBindings.ERROR_INVALID_PROGRAM;

  /** 0x24: invalid external data. */
  public static final int INVALID_EXTERNAL_DATA = NativeBindings.ERROR_INVALID_EXTERNAL_DATA;

  /** 0x25: out of resources. */
  public static final int OUT_OF_RESOURCES = NativeBindings.ERROR_OUT_OF_RESOURCES;

  /** 0x30: delegate incompatible. */
  public static final int DELEGATE_INVALID_COMPATIBILITY =
      NativeBindings.ERROR_DELEGATE_INVALID_COMPATIBILITY;

  /** 0x31: delegate memory allocation failed. */
  public static final int DELEGATE_MEMORY_ALLOCATION_FAILED =
      NativeBindings.ERROR_DELEGATE_MEMORY_ALLOCATION_FAILED;

  /** 0x32: delegate handle invalid. */
  public static final int DELEGATE_INVALID_HANDLE = NativeBindings.ERROR_DELEGATE_INVALID_HANDLE;

  private static final long serialVersionUID = 1L;
  private static final int MOST_LOG_CHARS = 2048;

  /** ExecuTorch's error code. */
  private final int errorCode;

  /** The native log when this was made, since later failures push its lines out. */
  private final String log;

  /** Makes an exception. {@code details} may be null. */
  public ExecutorchRuntimeException(int errorCode, String details) {
    super(describe(errorCode, details));
    this.errorCode = errorCode;
    this.log = currentLog();
  }

  /** Makes an exception with a cause. {@code details} may be null. */
  public ExecutorchRuntimeException(int errorCode, String details, Throwable cause) {
    this(errorCode, details);
    initCause(cause);
  }

  /** Returns ExecuTorch's error code: one of this class's constants, unless a backend adds more. */
  public int getErrorCode() {
    return errorCode;
  }

  /** Returns the process's last native log lines as they were at the failure, or "". */
  public String getDetailedError() {
    return log;
  }

  /** Makes the exception for a code, with up to 2,048 characters of the native log appended. */
  public static RuntimeException makeExecutorchException(int errorCode, String details) {
    String log = currentLog();
    if (log.isEmpty()) {
      return forCode(errorCode, details);
    }
    String end = log.substring(Math.max(0, log.length() - MOST_LOG_CHARS));
    return forCode(errorCode, (details == null ? "" : details) + "\n" + end);
  }

  /** Leaves the log out, which may be another thread's: native failures bring their own reason. */
  static ExecutorchRuntimeException forCode(int errorCode, String details) {
    return errorCode == INVALID_ARGUMENT
        ? new ExecutorchInvalidArgumentException(details)
        : new ExecutorchRuntimeException(errorCode, details);
  }

  private static String currentLog() {
    StringBuilder log = new StringBuilder();
    if (NativeLibrary.isLoaded()) {
      for (String line : NativeBindings.recentLog()) {
        log.append(log.length() == 0 ? "" : "\n").append(line);
      }
    }
    return log.toString();
  }

  private static String describe(int errorCode, String details) {
    String head = String.format("[ExecuTorch Error 0x%X] %s", errorCode, meaning(errorCode));
    return details == null || details.isEmpty() ? head : head + ": " + details;
  }

  private static String meaning(int errorCode) {
    switch (errorCode) {
      case OK:
        return "No error";
      case INTERNAL:
        return "Internal error";
      case INVALID_STATE:
        return "Invalid state";
      case END_OF_METHOD:
        return "End of method";
      case ALREADY_LOADED:
        return "Already loaded";
      case NOT_SUPPORTED:
        return "Not supported";
      case NOT_IMPLEMENTED:
        return "Not implemented";
      case INVALID_ARGUMENT:
        return "Invalid argument";
      case INVALID_TYPE:
        return "Invalid type";
      case OPERATOR_MISSING:
        return "Operator missing";
      case REGISTRATION_EXCEEDING_MAX_KERNELS:
        return "Too many kernels registered";
      case REGISTRATION_ALREADY_REGISTERED:
        return "Kernel already registered";
      case NOT_FOUND:
        return "Not found";
      case MEMORY_ALLOCATION_FAILED:
        return "Memory allocation failed";
      case ACCESS_FAILED:
        return "Access failed";
      case INVALID_PROGRAM:
        return "Invalid program";
      case INVALID_EXTERNAL_DATA:
        return "Invalid external data";
      case OUT_OF_RESOURCES:
        return "Out of resources";
      case DELEGATE_INVALID_COMPATIBILITY:
        return "Delegate incompatible";
      case DELEGATE_MEMORY_ALLOCATION_FAILED:
        return "Delegate memory allocation failed";
      case DELEGATE_INVALID_HANDLE:
        return "Delegate handle invalid";
      default:
        return "Unknown error";
    }
  }

  /** The exception for {@link #INVALID_ARGUMENT}. It is no {@link IllegalArgumentException}. */
  public static class ExecutorchInvalidArgumentException extends ExecutorchRuntimeException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception. {@code details} may be null. */
    public ExecutorchInvalidArgumentException(String details) {
      super(INVALID_ARGUMENT, details);
    }
  }
}
