# The default suite: does the whole chain work on this device? Its budgets suit any phone.
version: 1
tests:
  - model: mixed_xnnpack.pte # two XNNPACK partitions, with portable operators between them
    inputs: mixed_xnnpack.npz
    expected: mixed_xnnpack.npz
    budget_ms: 100
  - model: split_xnnpack.pte # a delegate whose weights are in two .ptd files
    data: [split_xnnpack_layer0.ptd, split_xnnpack_layer2.ptd]
    inputs: split_xnnpack.npz
    expected: split_xnnpack.npz
    budget_ms: 100
  - model: tanh_gelu_16.pte # an XNNPACK node that is new in ExecuTorch 1.6
    inputs: tanh_gelu_16.npz
    expected: tanh_gelu_16.npz
    budget_ms: 100
