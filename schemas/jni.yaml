# Everything that Java and C++ must agree on. After a change, run: python harness generate
# docs/architecture.md describes this file.
version: 1
java_class: org.pytorch.executorch.NativeBindings

constants:
  - doc: Element types.
    header: executorch/runtime/core/portable_type/scalar_type.h
    scope: executorch::runtime::etensor::ScalarType
    values:
      DTYPE_UINT8: {value: 0, equals: Byte}
      DTYPE_INT8: {value: 1, equals: Char}
      DTYPE_INT16: {value: 2, equals: Short}
      DTYPE_INT32: {value: 3, equals: Int}
      DTYPE_INT64: {value: 4, equals: Long}
      DTYPE_HALF: {value: 5, equals: Half}
      DTYPE_FLOAT: {value: 6, equals: Float}
      DTYPE_DOUBLE: {value: 7, equals: Double}
      DTYPE_COMPLEX_HALF: {value: 8, equals: ComplexHalf}
      DTYPE_COMPLEX_FLOAT: {value: 9, equals: ComplexFloat}
      DTYPE_COMPLEX_DOUBLE: {value: 10, equals: ComplexDouble}
      DTYPE_BOOL: {value: 11, equals: Bool}
      DTYPE_QINT8: {value: 12, equals: QInt8}
      DTYPE_QUINT8: {value: 13, equals: QUInt8}
      DTYPE_QINT32: {value: 14, equals: QInt32}
      DTYPE_BFLOAT16: {value: 15, equals: BFloat16}
      DTYPE_QINT4X2: {value: 16, equals: QUInt4x2}
      DTYPE_QINT2X4: {value: 17, equals: QUInt2x4}
      DTYPE_BITS1X8: {value: 18, equals: Bits1x8}
      DTYPE_BITS2X4: {value: 19, equals: Bits2x4}
      DTYPE_BITS4X2: {value: 20, equals: Bits4x2}
      DTYPE_BITS8: {value: 21, equals: Bits8}
      DTYPE_BITS16: {value: 22, equals: Bits16}
      DTYPE_FLOAT8_E5M2: {value: 23, equals: Float8_e5m2}
      DTYPE_FLOAT8_E4M3FN: {value: 24, equals: Float8_e4m3fn}
      DTYPE_FLOAT8_E5M2FNUZ: {value: 25, equals: Float8_e5m2fnuz}
      DTYPE_FLOAT8_E4M3FNUZ: {value: 26, equals: Float8_e4m3fnuz}
      DTYPE_UINT16: {value: 27, equals: UInt16}
      DTYPE_UINT32: {value: 28, equals: UInt32}
      DTYPE_UINT64: {value: 29, equals: UInt64}

  - doc: ExecuTorch's error codes.
    header: executorch/runtime/core/error.h
    scope: executorch::runtime::Error
    values:
      ERROR_OK: {value: 0x00, equals: Ok}
      ERROR_INTERNAL: {value: 0x01, equals: Internal}
      ERROR_INVALID_STATE: {value: 0x02, equals: InvalidState}
      ERROR_END_OF_METHOD: {value: 0x03, equals: EndOfMethod}
      ERROR_ALREADY_LOADED: {value: 0x04, equals: AlreadyLoaded}
      ERROR_NOT_SUPPORTED: {value: 0x10, equals: NotSupported}
      ERROR_NOT_IMPLEMENTED: {value: 0x11, equals: NotImplemented}
      ERROR_INVALID_ARGUMENT: {value: 0x12, equals: InvalidArgument}
      ERROR_INVALID_TYPE: {value: 0x13, equals: InvalidType}
      ERROR_OPERATOR_MISSING: {value: 0x14, equals: OperatorMissing}
      ERROR_REGISTRATION_EXCEEDING_MAX_KERNELS: {value: 0x15, equals: RegistrationExceedingMaxKernels}
      ERROR_REGISTRATION_ALREADY_REGISTERED: {value: 0x16, equals: RegistrationAlreadyRegistered}
      ERROR_NOT_FOUND: {value: 0x20, equals: NotFound}
      ERROR_MEMORY_ALLOCATION_FAILED: {value: 0x21, equals: MemoryAllocationFailed}
      ERROR_ACCESS_FAILED: {value: 0x22, equals: AccessFailed}
      ERROR_INVALID_PROGRAM: {value: 0x23, equals: InvalidProgram}
      ERROR_INVALID_EXTERNAL_DATA: {value: 0x24, equals: InvalidExternalData}
      ERROR_OUT_OF_RESOURCES: {value: 0x25, equals: OutOfResources}
      ERROR_DELEGATE_INVALID_COMPATIBILITY: {value: 0x30, equals: DelegateInvalidCompatibility}
      ERROR_DELEGATE_MEMORY_ALLOCATION_FAILED: {value: 0x31, equals: DelegateMemoryAllocationFailed}
      ERROR_DELEGATE_INVALID_HANDLE: {value: 0x32, equals: DelegateInvalidHandle}

  - doc: Kinds of value, which are also EValue's type codes.
    header: etprof/value.h
    scope: etprof::ValueKind
    values:
      KIND_NONE: {value: 0, equals: kNone}
      KIND_TENSOR: {value: 1, equals: kTensor}
      KIND_STRING: {value: 2, equals: kString}
      KIND_DOUBLE: {value: 3, equals: kDouble}
      KIND_INT: {value: 4, equals: kInt}
      KIND_BOOL: {value: 5, equals: kBool}

  - doc: Ways to read a model's file.
    header: etprof/model.h
    scope: etprof::LoadMode
    values:
      LOAD_MODE_FILE: {value: 0, equals: kFile}
      LOAD_MODE_MMAP: {value: 1, equals: kMmap}
      LOAD_MODE_MLOCK: {value: 2, equals: kMmapMlock}
      LOAD_MODE_MLOCK_IGNORE_ERRORS: {value: 3, equals: kMmapMlockIgnoreErrors}

  - doc: Limits of a model, and the descriptor of one that has none.
    header: etprof/runtime.h
    scope: etprof
    values:
      MAX_THREADS: {value: 256, equals: kMaxThreads}
      MAX_RANK: {value: 16, equals: kMaxRank}
      NO_DESCRIPTOR: -1

  - doc: Sizes of a capture, and the limits that can end it.
    header: etprof/profiler.h
    scope: etprof::profiler
    values:
      DEFAULT_CAPTURE_BYTES: {value: 16777216, equals: kDefaultMaxBytes}
      MAX_CAPTURE_BYTES: {value: 1073741824, equals: kLargestMaxBytes}
      LIMIT_RUNS: {value: 1, equals: "Limit::kMaxRuns"}
      LIMIT_DURATION: {value: 2, equals: "Limit::kDuration"}
      LIMIT_BYTES: {value: 3, equals: "Limit::kMaxTotalBytes"}

  - doc: Places in the numbers that status() fills.
    values:
      STATUS_ENABLED: 0
      STATUS_LIMIT: 1
      STATUS_CAPTURE_NUMBER: 2
      STATUS_RUNS_KEPT: 3
      STATUS_RUNS_DROPPED: 4
      STATUS_RUNS_RECORDED: 5
      STATUS_LOADS_KEPT: 6
      STATUS_BYTES: 7
      STATUS_SIZE: 8

  - doc: Places in the numbers that detach fills.
    values:
      BATCH_RUNS_KEPT: 0
      BATCH_RUNS_DROPPED: 1
      BATCH_SIZE: 2

  - doc: >-
      Places in a slot of int64, which describes one value. BITS holds a scalar, or a tensor's size
      in bytes. SHAPE is the first of MAX_RANK sizes. In a frame, INLINE_BYTES follow each slot.
    values:
      SLOT_KIND: 0
      SLOT_FLAGS: 1
      SLOT_DTYPE: 2
      SLOT_PRIMITIVE: 3
      SLOT_BITS: 4
      SLOT_RANK: 5
      SLOT_SHAPE: 6
      SLOT_SIZE: 22
      INLINE_BYTES: 512

  - doc: >-
      Bits of SLOT_FLAGS. A DIRECT tensor's object is a buffer, not an array. A REQUESTED output
      comes back in the slot, and in a new array of SLOT_PRIMITIVE. A ROWS tensor has rank 2, and
      takes only some rows of an output; the first row's number follows its shape. An INLINE
      tensor has no object: its data follows its slot.
    values:
      FLAG_CHANNELS_LAST: 1
      FLAG_DYNAMIC: 2
      FLAG_DIRECT: 4
      FLAG_REQUESTED: 8
      FLAG_ROWS: 16
      FLAG_INLINE: 32

  - doc: What a Java array is made of.
    values:
      PRIMITIVE_BYTE: 0
      PRIMITIVE_SHORT: 1
      PRIMITIVE_INT: 2
      PRIMITIVE_LONG: 3
      PRIMITIVE_FLOAT: 4
      PRIMITIVE_DOUBLE: 5

methods:
  # Models: jni/model.cpp
  loadModel:
    doc: >-
      Loads from the buffer if it is not null, else from the descriptor if there is one, else from
      the path in name. Returns the model's address. shareState is 1, 0, or -1 to leave it to the
      file. The last four arrays are parallel.
    parameters:
      name: string
      buffer: object
      descriptor: int
      offset: long
      length: long
      dataFiles: string[]
      loadMode: int
      threads: int
      shareState: int
      optionBackends: string[]
      optionKeys: string[]
      optionKinds: long[]
      optionValues: long[]
    returns: long
  freeModel:
    doc: Frees a model, once, while no other call uses it.
    parameters: {model: long}
  threadCount:
    doc: Returns the size of the thread pool that the model uses.
    parameters: {model: long}
    returns: int
  methodNames:
    doc: Returns the methods' names. A method is known by its place among them.
    parameters: {model: long}
    returns: string[]
  methodBackends:
    doc: Returns the backends that a method delegates to.
    parameters: {model: long, method: int}
    returns: string[]
  describeValues:
    doc: Returns a slot for each of a method's inputs, or each of its outputs.
    parameters: {model: long, method: int, outputs: boolean}
    returns: long[]
  loadMethod:
    doc: Loads a method now.
    parameters: {model: long, method: int}
  run:
    doc: >-
      Runs a method. The frame at that address has a slot, and objects has an entry, for each input
      and then for each output. Unless tag is null, it and the position replace the thread's.
    parameters:
      model: long
      method: int
      inputCount: int
      frame: long
      objects: object[]
      tag: byte[]
      position: long
  addressOf:
    doc: Returns the address of a direct buffer.
    parameters: {buffer: object}
    returns: long

  # The capture: jni/profiler.cpp
  enable:
    doc: >-
      Starts a new capture. The last two arrays are parallel. One with a journal is a server's: it
      has a quota for each model, and leaves out the device's clocks.
    parameters:
      operators: boolean
      shapes: boolean
      captureBytes: long
      sampleRate: double
      maxRuns: long
      maxBytes: long
      durationNanos: long
      slowerThanNanos: long
      journalPath: string
      processId: string
      models: string[]
      labelKeys: string[]
      labelValues: string[]
  allowRuns:
    doc: Says how many runs of each model, and of any other, the capture may record.
    parameters: {fingerprints: "string[]", runs: "long[]", runsOfOthers: long}
  disable:
    doc: Stops recording.
  isEnabled:
    doc: Returns whether runs are being recorded.
    returns: boolean
  clear:
    doc: Empties the capture.
  status:
    doc: Fills STATUS_SIZE numbers, and returns the last error, which may be empty.
    parameters: {numbers: "long[]"}
    returns: string
  serialize:
    doc: Returns the capture as a trace, or null if it is empty.
    returns: byte[]
  detach:
    doc: >-
      Empties the capture into a batch, fills BATCH_SIZE numbers, and returns the batch's handle.
      Returns 0 if no inference was timed.
    parameters: {numbers: "long[]"}
    returns: long
  encodeBatch:
    doc: Returns a batch as a trace of at most that many inferences. The batch stays as it is.
    parameters: {batch: long, maxRuns: long}
    returns: byte[]
  batchModels:
    doc: Returns the fingerprints of the models that were timed in a batch.
    parameters: {batch: long}
    returns: string[]
  batchRunsOfModel:
    doc: Returns how many runs were recorded of the model at that place in batchModels.
    parameters: {batch: long, model: int}
    returns: long
  freeBatch:
    doc: Frees a batch, unless it is 0. Its handle must not be used again.
    parameters: {batch: long}
  setTag:
    doc: Marks the calling thread's later runs. Empty removes the tag.
    parameters: {tag: string}
  setPosition:
    doc: Gives the position of the calling thread's later runs. A negative one is unknown.
    parameters: {position: long}
  setPhoneState:
    doc: Gives Android's thermal status, and 0 or 1, for all later runs. -1 is unknown.
    parameters: {thermalStatus: int, batterySaver: int}
  write:
    doc: Writes the capture to a file, atomically.
    parameters: {path: string}

  # The process: jni/runtime.cpp
  registeredOperators:
    doc: Returns the operators that are linked in.
    returns: string[]
  registeredBackends:
    doc: Returns the backends that are linked in.
    returns: string[]
  versions:
    doc: Returns the version of this library, then that of ExecuTorch.
    returns: string[]
  recentLog:
    doc: Returns the last lines of native log.
    returns: string[]
  desktopDescriptorNumber:
    doc: Returns the number inside a desktop JVM's FileDescriptor.
    parameters: {file: object}
    returns: int
