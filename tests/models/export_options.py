"""Export a tiny model with each of ExecuTorch's export options, and a suite that checks them all.

usage: export_options.py OUT_DIR   (tests/models/options; needs torch and executorch)

The right answers are eager PyTorch's. The exporter refuses torch.while_loop, so that is absent.
"""

import copy
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
import yaml
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import (
    serialize_from_bundled_program_to_flatbuffer,
)
from executorch.exir import (
    EdgeCompileConfig,
    ExecutorchBackendConfig,
    schema,
    to_edge_transform_and_lower,
)
from executorch.exir._serialize._flatbuffer_program import _program_to_flatbuffer
from executorch.exir._serialize._program import deserialize_pte_binary, serialize_pte_binary
from executorch.exir.memory_planning import MemoryPlanningAlgorithmSuite, naive
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import nn, randn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan
from torch.utils._pytree import tree_leaves

FLOAT8 = ("float8_e5m2", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e4m3fnuz")
#: By code, the schema's dtypes that few kernels take, each with a plain dtype of its size.
RARE_DTYPES = {
    **dict.fromkeys((12, 13, 16, 17, 23, 24, 25, 26), torch.uint8),
    **dict.fromkeys((22, 27), torch.int16),
    **dict.fromkeys((14, 28), torch.int32),
    29: torch.int64,
}


class Function(nn.Module):
    """`function` gets the module, with its layers and buffers, and then the inputs."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            if isinstance(part, nn.Module):
                self.add_module(name, part)
            else:
                self.register_buffer(name, part)

    def forward(self, *inputs):
        return self.function(self, *inputs)


class InPool(MemoryPlanningPass):
    """A plan of the user's own, which puts the first `count` placeholders into further pools."""

    def __init__(self, count):
        super().__init__()
        self.count = count

    def run(self, graph_module, graph_signature=None):
        for pool, node in enumerate(graph_module.graph.find_nodes(op="placeholder")[: self.count]):
            node.meta["spec"].mem_id = 2 + pool
        return super().run(graph_module, graph_signature)


def lower(methods, *, xnnpack=False, dim_order=True, shapes=None, constants=None, **config):
    """`methods` holds a module and its inputs for each name."""
    programs = {
        name: torch.export.export(copy.deepcopy(module).eval(), inputs, dynamic_shapes=shapes)
        for name, (module, inputs) in methods.items()
    }
    edge = to_edge_transform_and_lower(
        programs,
        partitioner=[XnnpackPartitioner()] if xnnpack else [],
        constant_methods=constants,
        compile_config=EdgeCompileConfig(_check_ir_validity=False, _skip_dim_order=not dim_order),
    )
    return edge.to_executorch(ExecutorchBackendConfig(**config))


def as_array(tensor):
    tensor = torch.as_tensor(tensor).detach()
    return tensor.contiguous().numpy()


def checked(out, name, methods, given=None, **options):
    """Export, and return the suite's test of each method. `given` replaces the traced inputs."""
    methods = methods if isinstance(methods, dict) else {"forward": methods}
    program = lower(methods, **options)
    (out / f"{name}.pte").write_bytes(program.buffer)
    data = []
    for tag, content in program._tensor_data.items():
        data.append(f"{name}_{tag.strip('_')}.ptd")
        (out / data[-1]).write_bytes(bytes(content))
    for method, (module, inputs) in methods.items():
        test = name if method == "forward" else f"{name}_{method}"
        inputs = given or inputs
        arrays = {f"input{n}": as_array(each) for n, each in enumerate(inputs)}
        outputs = tree_leaves(copy.deepcopy(module)(*copy.deepcopy(inputs)))
        arrays |= {f"output{n}": as_array(each) for n, each in enumerate(outputs)}
        np.savez(out / f"{test}.npz", **arrays)
        files = {"model": f"{name}.pte", "inputs": f"{test}.npz", "expected": f"{test}.npz"}
        yield {"name": test, "method": method, **files, **({"data": data} if data else {})}


def cases():
    layers = {"a": nn.Linear(4, 6), "b": nn.Linear(3, 2)}
    net = Function(lambda m, x: m.b(m.a(x).relu().view(-1, 3)).cumsum(0), **layers), (randn(2, 4),)
    naive_plan = MemoryPlanningPass(MemoryPlanningAlgorithmSuite([naive]))
    unplanned = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    pair = Function(lambda m, x, y: (x * y).tanh() + x), (randn(3), randn(3))
    yield "naive_plan", net, {"memory_planning_pass": naive_plan}
    yield "unplanned_xnnpack", net, {"memory_planning_pass": unplanned, "xnnpack": True}
    yield "more_pools", pair, {"memory_planning_pass": InPool(2)}
    yield "wide_alignment", net, {"memory_planning_pass": MemoryPlanningPass(alignment=256)}
    yield "view_copies", net, {"remove_view_copy": False}
    put = Function(lambda m, x, i: (x + 1).index_put((i,), torch.tensor([7.0, 8.0])) * 2)
    yield "in_place", (put, (randn(4), torch.tensor([1, 2]))), {"run_reinplace_pass": True}
    echo = Function(lambda m, x: (x, x + 1, x)), (randn(3),)
    yield "input_as_output", echo, {"memory_planning_pass": unplanned}

    aligned = {"segment_alignment": 1024, "constant_tensor_alignment": 128}
    yield "aligned_segments", net, {**aligned, "delegate_alignment": 64, "xnnpack": True}
    yield "packed_segments", net, {"segment_alignment": 16, "xnnpack": True}
    yield "inline_delegate", net, {"extract_delegate_segments": False, "xnnpack": True}
    yield "folded_constants", net, {"do_quant_fusion_and_const_prop": True}
    yield "external", net, {"external_constants": True}
    yield "external_by_layer", net, {"external_constants": lambda node: node.name.split("_")[1]}
    counter = Function(lambda m, x: m.total.add_(x) * 2, total=torch.full((3,), 5.0)), (randn(3),)
    yield "initial_state", counter, {"passes": [InitializedMutableBufferPass(["total"])]}

    def choose(m, x):
        return torch.cond(x.sum() > 0, lambda y: y * 2, lambda y: y - 1, (m.a(x),))

    def running(m, x):
        return scan(lambda total, row: (total + row, total * row), torch.ones(2), x)

    branch = Function(choose, a=layers["a"]), (torch.ones(2, 4),)
    yield "cond_xnnpack", branch, {"given": (-torch.ones(2, 4),), "xnnpack": True}
    yield "map", (Function(lambda m, x: map_rows(lambda row: row * 2 + 1, x)), (randn(3, 2),)), {}
    yield "scan", (Function(running), (randn(3, 2),)), {}
    yield "data_dependent_shape", (Function(lambda m, x: x[x > 0] * 2), (randn(6),)), {}
    rows = {"shapes": (({0: torch.export.Dim("rows", max=8)},),), "given": (randn(5, 4),)}
    yield "dynamic_unplanned", net, {**rows, "memory_planning_pass": unplanned}

    last = randn(1, 3, 4, 5).to(memory_format=torch.channels_last)
    conv = Function(lambda m, x: m.conv(x), conv=nn.Conv2d(3, 2, 3))
    to_last = Function(lambda m, x: (x + 1).to(memory_format=torch.channels_last))
    volume = randn(1, 2, 3, 2, 2).to(memory_format=torch.channels_last_3d)
    yield "channels_last_xnnpack", (conv, (last,)), {"xnnpack": True}
    yield "channels_last_output", (to_last, (randn(1, 3, 4, 5),)), {}
    yield "channels_last_3d", (Function(lambda m, x: x + x), (volume,)), {}
    yield "no_dim_order", (conv, (randn(1, 3, 4, 5),)), {"dim_order": False}

    first = Function(lambda m, x: m.a(x), a=layers["a"]), (randn(1, 4),)
    several = {"forward": net, "encode": first}
    yield "methods", several, {"xnnpack": True, "constants": {"get_size": 4}}
    nested = Function(lambda m, x: {"sum": x.sum(), "parts": [x[:0], (x > 0, x.shape[0])]})
    yield "nested_outputs", (nested, (randn(3),)), {}
    spectra = Function(lambda m, x, z: (torch.fft.rfft(x), torch.fft.irfft(z)))
    yield "complex", (spectra, (randn(8), torch.fft.rfft(randn(8)))), {}
    borrowed = Function(lambda m, x: (m.w, x.view(2, 2), (x + 1).view(4, 1)), w=randn(3))
    yield "unplanned_views", (borrowed, (randn(4),)), {"memory_planning_pass": unplanned}


def write_rare_dtypes(out):
    """A model that returns its inputs, retyped as a backend's export may; and PyTorch's float8."""
    codes = sorted(RARE_DTYPES)
    inputs = tuple(torch.ones(4, dtype=RARE_DTYPES[code]) for code in codes)
    file = deserialize_pte_binary(lower({"forward": (Function(lambda m, *x: x), inputs)}).buffer)
    plan = file.program.execution_plan[0]
    for code, given, returned in zip(codes, plan.inputs, plan.outputs, strict=True):
        plan.values[given].val.scalar_type = plan.values[returned].val.scalar_type = code
    (out / "rare_dtypes.pte").write_bytes(bytes(serialize_pte_binary(file)))
    tables = {}
    for name in FLOAT8:
        values = torch.arange(256, dtype=torch.uint8).view(getattr(torch, name)).float()
        steps = values[values.isfinite()].sort().values
        between = torch.cat([torch.lerp(steps[:-1], steps[1:], part) for part in (0.25, 0.5, 0.75)])
        codes = between.to(getattr(torch, name)).view(torch.uint8)
        tables |= {name: values, f"{name}_between": between, f"{name}_rounded": codes}
    np.savez_compressed(out / "float8.npz", **{name: t.numpy() for name, t in tables.items()})


def write_state_models(out):
    """In each, `put(x)` and `forward(x)` add x to a buffer, and return the buffer."""

    def adds(buffer, size=2, start=0.0):
        module = Function(
            lambda m, x: getattr(m, buffer).add_(x.sum())[:1] * 1,
            **{buffer: torch.full((size,), start)},
        )
        return module, (torch.ones(1),)

    share = partial(MemoryPlanningPass, share_mutable_buffers=True)
    one = {"forward": adds("total"), "put": adds("total")}
    two = {"forward": adds("total"), "put": adds("other")}
    sizes = {"forward": adds("total"), "put": adds("other", 8)}
    started = {"forward": adds("total", start=100.0), "put": adds("total", start=100.0)}
    initial = {"passes": [InitializedMutableBufferPass(["total"])]}
    for name, methods, plan, named, more in [
        ("state_shared", one, share(), True, {}),
        ("state_shared_unnamed", one, share(), False, {}),
        ("state_shared_initial", started, share(), True, initial),
        ("state_private", one, MemoryPlanningPass(), True, {}),
        ("state_private_in_one_pool", two, share(), False, {}),
        ("state_private_same_place", two, {name: share() for name in two}, True, {}),
        ("state_private_own_plan", sizes, InPool(1), False, {}),
    ]:
        program = lower(methods, memory_planning_pass=plan, emit_mutable_buffer_names=named, **more)
        (out / f"{name}.pte").write_bytes(program.buffer)


def write_bundled_programs(out):
    """`bundled_wrong` expects one more than the model gives, in its second case."""
    scale = Function(lambda m, x, factor: m.a(x) * factor, a=nn.Linear(4, 2))
    double = Function(lambda m, x: x + x)
    last = randn(1, 2, 2, 3).to(memory_format=torch.channels_last)
    program = lower({"forward": (scale, (randn(1, 4), 3)), "double": (double, (last,))})
    (out / "bundled.pte").write_bytes(program.buffer)
    inputs = [(randn(1, 4), 3), (randn(1, 4), 3)]
    for name, errors in [("bundled", (0, 0)), ("bundled_wrong", (0, 1))]:
        forward = [
            MethodTestCase(given, (scale(*given).detach() + error,))
            for given, error in zip(inputs, errors, strict=True)
        ]
        suites = [
            MethodTestSuite("forward", forward),
            MethodTestSuite("double", [MethodTestCase((last,), (double(last),))]),
        ]
        bundled = serialize_from_bundled_program_to_flatbuffer(BundledProgram(program, suites))
        (out / f"{name}.bpte").write_bytes(bundled)


def write_other_releases(out):
    """What older and newer exporters write, and exports for backends that cannot be made here."""
    weighted = {"forward": (Function(lambda m, x: m.a(x), a=nn.Linear(2, 2)), (randn(1, 2),))}

    def altered(name, change, **options):
        file = deserialize_pte_binary(lower(weighted, **options).buffer)
        change(file.program)
        (out / f"{name}.pte").write_bytes(bytes(serialize_pte_binary(file)))

    def for_backend(backend):
        def change(program):
            program.execution_plan[0].delegates[0].id = backend

        return change

    altered("schema_too_new", lambda program: setattr(program, "version", 99))
    altered("for_cuda", for_backend("CudaBackend"), xnnpack=True)
    altered("for_openvino", for_backend("OpenvinoBackend"), xnnpack=True)
    # Until September 2024, the weights lay inside the FlatBuffer.
    old = deserialize_pte_binary(lower(weighted).buffer).program
    old.constant_segment = schema.SubsegmentOffsets(0, [])
    assert len(old.constant_buffer) > 1
    (out / "too_old.pte").write_bytes(_program_to_flatbuffer(old).data)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    tests = [
        {**test, "runs": 1}
        for name, methods, options in cases()
        for test in checked(folder, name, methods, **options)
    ]
    suite = yaml.safe_dump({"version": 1, "tests": tests}, sort_keys=False, default_flow_style=None)
    (folder / "suite.yaml").write_text(f"# Written by export_options.py.\n{suite}")
    write_rare_dtypes(folder)
    write_state_models(folder)
    write_bundled_programs(folder)
    write_other_releases(folder)
