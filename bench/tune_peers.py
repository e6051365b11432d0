"""Quantise each model of tune_models.py with the peers of `tune`, as their manuals advise.

usage: tune_peers.py DIR [NAME...]   (needs torch, executorch, onnx and onnxruntime)

It writes NAME/float.pte, the plain lowering; NAME/stock.pte, from ExecuTorch's XNNPACKQuantizer;
and NAME/int8.onnx, from ONNX Runtime's quantiser. Both quantisers have a scale for each channel.
Convolutional models get static ranges from NAME/samples, and the others dynamic ones. A file that
is already there is kept.
"""

import sys
from pathlib import Path

import numpy as np

CONVOLUTIONAL = ("resnet18", "resnet50", "mobilenetv2", "efficientnet")


def samples(folder):
    for path in sorted((folder / "samples").glob("*.npz")):
        with np.load(path) as arrays:
            yield [arrays[name] for name in sorted(arrays)]


def lower(program, path):
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower

    unchecked = EdgeCompileConfig(_check_ir_validity=False)
    edge = to_edge_transform_and_lower(
        program, partitioner=[XnnpackPartitioner()], compile_config=unchecked
    )
    path.write_bytes(edge.to_executorch().buffer)


def plain_float(folder, path):
    import torch

    lower(torch.export.load(folder / "model.pt2"), path)


def stock_int8(folder, path):
    import torch
    from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
        XNNPACKQuantizer,
        get_symmetric_quantization_config,
    )
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    is_static = folder.name in CONVOLUTIONAL
    configuration = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=not is_static)
    model = torch.export.load(folder / "model.pt2").module()
    prepared = prepare_pt2e(model, XNNPACKQuantizer().set_global(configuration))
    inputs = [tuple(map(torch.tensor, sample)) for sample in samples(folder)]
    with torch.no_grad():
        for sample in inputs if is_static else inputs[:1]:
            prepared(*sample)
    lower(torch.export.export(convert_pt2e(prepared), inputs[0]), path)


def onnx_int8(folder, path):
    import onnx
    from onnxruntime import quantization

    # Without VNNI its kernels can saturate, and its manual then advises weights of 7 bits.
    has_vnni = "vnni" in Path("/proc/cpuinfo").read_text()
    options = {"per_channel": True, "reduce_range": not has_vnni}
    prepared = folder / "prepared.onnx"
    quantization.quant_pre_process(folder / "float.onnx", prepared, skip_symbolic_shape=True)
    if folder.name in CONVOLUTIONAL:
        names = [each.name for each in onnx.load(prepared).graph.input]
        feeds = (dict(zip(names, sample, strict=True)) for sample in samples(folder))

        class Reader(quantization.CalibrationDataReader):
            def get_next(self):
                return next(feeds, None)

        unsigned = quantization.QuantType.QUInt8  # its fast path on x86-64
        quantization.quantize_static(prepared, path, Reader(), activation_type=unsigned, **options)
    else:
        quantization.quantize_dynamic(prepared, path, **options)
    prepared.unlink()


PEERS = {"float.pte": plain_float, "stock.pte": stock_int8, "int8.onnx": onnx_int8}

if __name__ == "__main__":
    root = Path(sys.argv[1])
    for name in sys.argv[2:] or sorted(path.parent.name for path in root.glob("*/model.pt2")):
        for file, make in PEERS.items():
            if not (root / name / file).exists():
                make(root / name, root / name / file)
