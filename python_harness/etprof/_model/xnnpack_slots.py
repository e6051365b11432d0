"""The fields of the XNNPACK backend's schema.fbs, by name, on the terms of `program_slots`."""


class XNNGraph:
    version, xnodes, xvalues, num_externs, input_ids, output_ids = range(6)
    constant_buffer, mem_buffer_sizes, constant_data = range(6, 9)


class ConstantDataOffset:
    offset, size, named_key = range(3)


class XValue:
    xvalue_union_type, xvalue_union = range(2)


class XNNQuantizedTensorValue:
    tensor_value = 0


class XNNTensorValue:
    datatype, num_dims, dims, constant_buffer_idx, external_id, flags, id_out = range(7)


class XNode:
    xnode_union_type, xnode_union, debug_handle, output_min_max = range(4)


class XNNNode1x1:
    input_id, output_id = range(2)


class XNNNode2x1:
    input1_id, input2_id, output_id = range(3)


class XNNNodeConv:
    padding_top, padding_right, padding_bottom, padding_left = range(4)
    kernel_height, kernel_width, subsampling_height, subsampling_width = range(4, 8)
    groups = 12
    input1_id, filter_id, bias_id, output_id = range(15, 19)


class XNNPooling2D:
    input_id, output_id = range(10, 12)


class XNNCat:
    axis, input1_id, input2_id, input3_id, input4_id, output_id, flags, input5_id = range(8)


class XNNFullyConnected:
    input1_id, filter_id, bias_id, output_id = range(4)


class XNNStaticTranspose:
    num_dims, perm, input_id, output_id = range(4)


class XNNStaticResizeBilinear2D:
    new_height, new_width, input_id, output_id = range(4)


class XNNStaticConstantPad:
    pre_paddings, post_paddings, padding_value, input_id, output_id = range(5)


class XNNStaticReshape:
    num_dims, new_shape, input_id, output_id = range(4)


class XNNStaticSlice:
    num_dims, offsets, sizes, input_id, output_id = range(5)


class XNNArgMaxPooling2d:
    input_id, output_value_id = range(6, 8)


class XNNLeakyReLU:
    negative_slope, input_id, output_id = range(3)


class XNNELU:
    alpha, input_id, output_id = range(3)


class XNNScaledDotProductAttention:
    query_id, key_id, value_id, scale_id, mask_id, output_id = range(6)
