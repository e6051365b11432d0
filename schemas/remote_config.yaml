# The Remote Config keys that steer profiling. `etprof remote-config` reads this file, and
# `etprof generate` turns it into RemoteKey.java. Released keys keep their names and meanings.
#
# A device uses `default` for a key that is missing or empty, and stays off if a value is malformed
# or out of range. Firebase allows a description 100 characters.
keys:
  enabled:
    key: enable_profiling
    type: boolean
    default: "false"
    description: Switches etprof's profiling on.
  format:
    key: etprof_format
    type: integer
    default: "1"
    min: 1
    max: 1
    description: Version of these keys. An app that does not know it stays off.
  level:
    key: etprof_level
    type: choice
    choices: [operators, runs]
    default: operators
    description: Record every operator, or only whole runs.
  sample_rate:
    key: etprof_sample_rate
    type: number
    default: "1"
    min: 0
    max: 1
    description: The share of a device's inferences that are recorded.
  slower_than_ms:
    key: etprof_slower_than_ms
    type: number
    default: "0"
    min: 0
    max: 3600000
    description: Keep only inferences that took longer than this. 0 keeps all.
  max_runs:
    key: etprof_max_runs
    type: integer
    default: "100"
    min: 1
    max: 1000000
    description: A device keeps at most this many inferences of each model.
  max_bytes:
    key: etprof_max_bytes
    type: integer
    default: "4194304"
    min: 65536
    max: 1073741824
    description: A device sends at most this many bytes of gzipped traces for each model.
  duration_s:
    key: etprof_duration_s
    type: integer
    default: "86400"
    min: 1
    max: 31536000
    description: A device stops this many seconds after it first saw these values.
  models:
    key: etprof_models
    type: list
    default: ""
    description: File names or fingerprints of the models to profile, between commas. Empty means all.
  expires_at:
    key: etprof_expires_at
    type: time
    default: ""
    description: Every device stops at this UTC time, written as 2030-01-31T18:00:00Z.
