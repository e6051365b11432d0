# The trailer of a trace file: the JSON that follows the ETDump. `python harness generate` turns it
# into the C++ writer's structs, the Java writer's keys, the Python reader's classes and the tables
# of docs/trace-format.md. Released keys keep their names, meanings and order; add new ones last.
#
# A writer may leave out a key whose value is its `default`, which is zero or empty unless given.
# Types: text, integer, number, boolean, integers, shapes, labels, counts, or the name of a list
# below. What is marked `java_only` is never written by the C++ recorder, and is not in its structs.
version: 1

# Each doubling of a run's time is cut into 2 ** histogram_bits buckets.
histogram_bits: 5

# What one trace holds at most. Writers keep to these.
limits:
  methods: 1000
  contexts: 1024
  tag_bytes: 128
  shape_numbers: 256
  name_bytes: 65536

# The journal is a mapped file in which both recorders note the runs under way, so that the next
# launch can report those that never ended. It stays on the device. It is an array of slots, of which
# the first is the header. Names that end in _at are offsets in bytes. Numbers are little-endian.
journal:
  slots: 128
  slot_bytes: 1024
  # The header: a random int64, an int64 that counts the runs recorded, and an int32 that is 1 once
  # the slots are no longer to be believed.
  id_at: 0
  recorded_at: 8
  closed_at: 16
  # A slot: its state as an int32, which is 0 while it is free, and the phone's state as two int8.
  state_at: 0
  state_claimed: 1
  state_run: 2
  state_generation: 3
  thermal_status_at: 4
  battery_saver_at: 5
  # An int64 by which the C++ recorder knows that the slot still describes its next run.
  writer_at: 8
  # An int32 count, or -1 for no shapes. Then as int32, for each input, -1 or its rank and sizes.
  shapes_at: 16
  shape_numbers: 96
  # An int32 size. Then in UTF-8 the model, fingerprint, method and tag, with a NUL between them.
  text_at: 404
  name_bytes: 224

capture:
  capture_id:
    type: text
    doc: >-
      32 random hex digits, new whenever the capture starts or is emptied. Files with different ids
      share no run. Of two files with the same id, the later one counts the earlier one's runs too
  wall_clock_ns:
    type: integer
    doc: >-
      Unix time of the timeline's zero, by the device's clock when recording began. See
      `clock_shift_ms`
  level:
    type: text
    default: operators
    doc: "`operators` or `runs`"
  sample_rate:
    type: number
    default: 1.0
    doc: The share of runs that were timed, from 0 to 1
  slower_than_ns:
    type: integer
    doc: Runs that took no longer than this were counted in `contexts` but not kept; 0 keeps all
  dropped_runs:
    type: integer
    doc: Inferences that were recorded but lost to the size limit
  labels:
    type: labels
    doc: >-
      Strings, each optional: `device`, `manufacturer`, `os_version`, `abi`, `soc`, `ram_gb`, `app`,
      `library_version`, `executorch_version`, and what the app gave to `setLabel`, such as
      `app_version`
  methods:
    type: Method
    doc: The methods that the runs, contexts and generations refer to
  recording_id:
    type: text
    doc: 32 random hex digits, the same in all the files of one recording, from its start to its end
  process_id:
    type: text
    doc: 32 random hex digits, the same in all the files of one process
  contexts:
    type: Context
    doc: Counts of all inferences that were timed, kept or not. etprof's first release wrote none
  generations:
    type: Generation
    java_only: true
    doc: Replies of a language model
  dropped_generations:
    type: integer
    java_only: true
    doc: Generations that were lost to the size limit
  uncounted_runs:
    type: integer
    doc: >-
      Inferences that were timed but are in no context, because memory ran out or the size limit was
      too small even for counts
  monotonic_ns:
    type: integer
    default: -1
    doc: >-
      The device's `CLOCK_MONOTONIC` at the timeline's zero, or -1. It is -1 in a trace that a server
      asked for
  boottime_ns:
    type: integer
    default: -1
    doc: >-
      The same for `CLOCK_BOOTTIME`, as it was when recording began. That clock moves on while the
      device sleeps, and the timeline does not
  deaths:
    type: Death
    java_only: true
    doc: Runs that were under way when their process ended. They are in no context
  lost_runs:
    type: counts
    java_only: true
    doc: >-
      Recorded runs that will never be uploaded, by reason: `app_ended`, `capture_full`, `cleared`,
      `over_quota`, `spool_full` or `not_written`. Each is in one file only, so files add up
  reports_deaths:
    type: boolean
    doc: >-
      True if a run that kills this process is reported, in the `deaths` of another file. Without
      this key, deaths are unknown

# Arrays in the key `runs`, each with one integer for every run in the FlatBuffer.
runs:
  method:
    default: -1
    doc: An index into `methods`, or -1
  thread:
    doc: >-
      The system's id of the calling thread, or 0. The monitor writes Java's id of the thread that
      ended the run
  cpu_ns:
    default: -1
    doc: CPU time of that thread during the run, or -1 if it was not measured
  error:
    doc: ExecuTorch's error code; 0 is success. The monitor writes 1 for any exception
  sequence:
    default: -1
    doc: >-
      How many times this method had run since it was loaded, profiled or not: 0 for the first
      inference, -1 for a load or if unknown
  context:
    default: -1
    doc: An index into `contexts`; -1 for a load or if unknown
  position:
    default: -1
    doc: How many tokens a language model had been given before this run, as the app said; or -1
  clock_shift_ms: &clock_shift_ms
    doc: >-
      How far the device's clock had moved against the timeline, which stands still during sleep.
      Unix time is `wall_clock_ns`, plus this, plus the time on the timeline

lists:
  Method:
    doc: One method of one model, as it was loaded
    keys:
      model:
        type: text
        doc: The file's name, without folders
      fingerprint:
        type: text
        doc: 16 hex digits that tell models apart
      method:
        type: text
        doc: The method's name
      threads:
        type: integer
        doc: The size of the thread pool, or 0 if unknown

  Context:
    doc: The counts of inferences that share a method, a tag, input shapes and a phone state
    keys:
      method: &method
        type: integer
        default: -1
        doc: An index into `methods`; -1 for all that were past the limit of methods
      tag: &tag
        type: text
        doc: The tag that the app gave to the run, or to its thread
      shapes: &shapes
        type: shapes
        doc: >-
          For each input its sizes, or null if it is no tensor. Absent if shapes were not recorded
      thermal_status: &thermal_status
        type: text
        choices: [none, light, moderate, severe, critical, emergency, shutdown]
        doc: Android's thermal status, or empty if unknown
      battery_saver: &battery_saver
        type: text
        choices: ["off", "on"]
        doc: Android's battery saver, or empty if unknown
      overflow:
        type: boolean
        doc: >-
          The trace had no room for more contexts, so this one pools runs of any shapes. If it has no
          tag, they may also have had any tag, and likewise the phone's state
      buckets:
        type: integers
        doc: The histogram's buckets that are not empty, in rising order
      counts:
        type: integers
        doc: How many inferences fell into each. Failed runs and first runs are not among them
      total_ns:
        type: integer
        doc: The exact sum of the histogram's times
      min_ns:
        type: integer
        doc: The shortest of them, or 0
      max_ns:
        type: integer
        doc: The longest of them, or 0
      first_runs:
        type: integer
        doc: Inferences that succeeded and whose `sequence` was 0
      first_total_ns:
        type: integer
        doc: The sum of their times
      failed:
        type: integer
        doc: Inferences that failed
      dropped:
        type: integer
        doc: Those of all the above that were lost to the size limit, and so are in `dropped_runs`
      cancelled:
        type: integer
        java_only: true
        doc: Runs that the app cancelled. They have no time, and are in none of the counts above

  Generation:
    doc: One reply of a language model, from the call to its return. It holds no text
    java_only: true
    keys:
      method: *method
      tag: *tag
      thermal_status: *thermal_status
      battery_saver: *battery_saver
      start_ns:
        type: integer
        doc: When it began, on the timeline
      clock_shift_ms:
        <<: *clock_shift_ms
        type: integer
      duration_ns:
        type: integer
        doc: From its start to its end
      first_token_ns:
        type: integer
        default: -1
        doc: From its start to the first generated token, or -1 if unknown
      prompt_ns:
        type: integer
        default: -1
        doc: The time spent on the prompt, or -1 if unknown
      prompt_tokens:
        type: integer
        default: -1
        doc: The prompt's length, or -1 if unknown
      generated_tokens:
        type: integer
        default: -1
        doc: The reply's length, or -1 if unknown
      pieces:
        type: integer
        doc: How often the app was handed a piece of the reply. A piece may be several tokens
      failed:
        type: boolean
        doc: It ended with an error
      cancelled:
        type: boolean
        doc: The app or its user stopped it. It has then neither failed nor finished

  Death:
    doc: One run or reply that began and never ended, because its process did
    java_only: true
    keys:
      method: *method
      tag: *tag
      shapes: *shapes
      thermal_status: *thermal_status
      battery_saver: *battery_saver
      generation:
        type: boolean
        doc: It was a reply of a language model
      exit_reason:
        type: text
        choices:
          [unknown, exit_self, signaled, low_memory, crash, crash_native, anr,
           initialization_failure, permission_change, excessive_resource_usage, user_requested,
           user_stopped, dependency_died, other, freezer, package_state_change, package_updated,
           reboot]
        doc: >-
          Why the process ended, from Android's `ApplicationExitInfo`. It is empty before Android
          11, and if etprof was given no `Context`.
          `reboot` means that Android has no record of it and has restarted since
      exit_status:
        type: integer
        doc: The signal that ended the process, or its exit code; 0 if unknown
      exit_time_ms:
        type: integer
        doc: Unix time at which the process ended, or 0 if unknown
