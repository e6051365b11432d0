# Every key of version 1. Users keep such files, so this one must always open.
version: 1
tests:
  - model: ../../models/add.pte
  - name: two files of weights
    model: ../../models/split_xnnpack.pte
    data:
      - ../../models/split_xnnpack_layer0.ptd
      - ../../models/split_xnnpack_layer2.ptd
    method: forward
    inputs: ../../models/split_xnnpack.npz
    expected: ../../models/split_xnnpack.npz
    rtol: 0.001
    atol: 1e-4
    runs: 20
    threads: 2
    budget_ms: 2.5
    timeout_s: 60
    baseline: ../../models/split_xnnpack.pte
    baseline_data:
      - ../../models/split_xnnpack_layer0.ptd
      - ../../models/split_xnnpack_layer2.ptd
    fail_above: 5
  - model: ../../models/mixed_xnnpack.pte
    etrecord: ../../models/mixed_xnnpack.etrecord
    baseline: ../../traces/runtime/mixed_xnnpack.etdump
