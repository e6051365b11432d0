# Written by export_options.py.
version: 1
tests:
- {name: naive_plan, method: forward, model: naive_plan.pte, inputs: naive_plan.npz,
  expected: naive_plan.npz, runs: 1}
- {name: unplanned_xnnpack, method: forward, model: unplanned_xnnpack.pte, inputs: unplanned_xnnpack.npz,
  expected: unplanned_xnnpack.npz, runs: 1}
- {name: more_pools, method: forward, model: more_pools.pte, inputs: more_pools.npz,
  expected: more_pools.npz, runs: 1}
- {name: wide_alignment, method: forward, model: wide_alignment.pte, inputs: wide_alignment.npz,
  expected: wide_alignment.npz, runs: 1}
- {name: view_copies, method: forward, model: view_copies.pte, inputs: view_copies.npz,
  expected: view_copies.npz, runs: 1}
- {name: in_place, method: forward, model: in_place.pte, inputs: in_place.npz, expected: in_place.npz,
  runs: 1}
- {name: input_as_output, method: forward, model: input_as_output.pte, inputs: input_as_output.npz,
  expected: input_as_output.npz, runs: 1}
- {name: aligned_segments, method: forward, model: aligned_segments.pte, inputs: aligned_segments.npz,
  expected: aligned_segments.npz, runs: 1}
- {name: packed_segments, method: forward, model: packed_segments.pte, inputs: packed_segments.npz,
  expected: packed_segments.npz, runs: 1}
- {name: inline_delegate, method: forward, model: inline_delegate.pte, inputs: inline_delegate.npz,
  expected: inline_delegate.npz, runs: 1}
- {name: folded_constants, method: forward, model: folded_constants.pte, inputs: folded_constants.npz,
  expected: folded_constants.npz, runs: 1}
- name: external
  method: forward
  model: external.pte
  inputs: external.npz
  expected: external.npz
  data: [external_default_external_constant.ptd]
  runs: 1
- name: external_by_layer
  method: forward
  model: external_by_layer.pte
  inputs: external_by_layer.npz
  expected: external_by_layer.npz
  data: [external_by_layer_a.ptd, external_by_layer_b.ptd]
  runs: 1
- {name: initial_state, method: forward, model: initial_state.pte, inputs: initial_state.npz,
  expected: initial_state.npz, runs: 1}
- {name: cond_xnnpack, method: forward, model: cond_xnnpack.pte, inputs: cond_xnnpack.npz,
  expected: cond_xnnpack.npz, runs: 1}
- {name: map, method: forward, model: map.pte, inputs: map.npz, expected: map.npz,
  runs: 1}
- {name: scan, method: forward, model: scan.pte, inputs: scan.npz, expected: scan.npz,
  runs: 1}
- {name: data_dependent_shape, method: forward, model: data_dependent_shape.pte, inputs: data_dependent_shape.npz,
  expected: data_dependent_shape.npz, runs: 1}
- {name: dynamic_unplanned, method: forward, model: dynamic_unplanned.pte, inputs: dynamic_unplanned.npz,
  expected: dynamic_unplanned.npz, runs: 1}
- {name: channels_last_xnnpack, method: forward, model: channels_last_xnnpack.pte,
  inputs: channels_last_xnnpack.npz, expected: channels_last_xnnpack.npz, runs: 1}
- {name: channels_last_output, method: forward, model: channels_last_output.pte, inputs: channels_last_output.npz,
  expected: channels_last_output.npz, runs: 1}
- {name: channels_last_3d, method: forward, model: channels_last_3d.pte, inputs: channels_last_3d.npz,
  expected: channels_last_3d.npz, runs: 1}
- {name: no_dim_order, method: forward, model: no_dim_order.pte, inputs: no_dim_order.npz,
  expected: no_dim_order.npz, runs: 1}
- {name: methods, method: forward, model: methods.pte, inputs: methods.npz, expected: methods.npz,
  runs: 1}
- {name: methods_encode, method: encode, model: methods.pte, inputs: methods_encode.npz,
  expected: methods_encode.npz, runs: 1}
- {name: nested_outputs, method: forward, model: nested_outputs.pte, inputs: nested_outputs.npz,
  expected: nested_outputs.npz, runs: 1}
- {name: complex, method: forward, model: complex.pte, inputs: complex.npz, expected: complex.npz,
  runs: 1}
- {name: unplanned_views, method: forward, model: unplanned_views.pte, inputs: unplanned_views.npz,
  expected: unplanned_views.npz, runs: 1}
