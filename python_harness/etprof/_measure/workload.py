"""A model and all that it needs to run, checked before any device is touched."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from etprof._analysis.export_files import export_files
from etprof._base.errors import EtprofError
from etprof._base.units import size
from etprof._measure import small_floats
from etprof._measure.arrays import (
    MAX_BYTES,
    Array,
    TensorData,
    list_samples,
    read_values,
    runs_of,
    storage_type,
)
from etprof._measure.shapes import fits, read_shapes, shape_text
from etprof._model.bundled import count_cases
from etprof._model.files import ModelFiles
from etprof._model.program import CompiledMethod, Program, read_program
from etprof._model.storage import read_data_index
from etprof._model.tensors import TensorInfo
from etprof._model.values import Value

Input = TensorData | bool | int | float | str | None

#: A dynamic model whose largest shapes take more memory than this needs to be given its shapes.
_MAX_DEFAULT_BYTES = 1 << 30
#: NumPy's kinds of dtype.
_WHOLE = "biu"
_SCALAR_KINDS = {"bool": "b", "int": "iu", "double": "fiu"}


@dataclass(frozen=True)
class Workload:
    model: Path
    data: tuple[Path, ...]
    files: ModelFiles
    method: CompiledMethod
    inputs: tuple[Input, ...]
    inputs_file: Path | None
    threads: int  #: 0 leaves it to the library
    case: int = 0  #: which of its test cases, if `inputs_file` is a bundled program
    #: If the inputs were a folder, its files or its sequences. The first is `inputs_file`.
    samples: tuple[Path, ...] = ()

    @property
    def runs(self) -> list[Path]:
        """The file of every run of the samples. A sequence has several."""
        return [run for sample in self.samples for run in runs_of(sample)]

    @property
    def elements(self) -> int:
        return sum(each.values.size for each in self.inputs if isinstance(each, TensorData))

    @property
    def shapes(self) -> tuple[tuple[int, ...] | None, ...]:
        """For each input its sizes, or None if it is no tensor."""
        return tuple(e.values.shape if isinstance(e, TensorData) else None for e in self.inputs)

    def with_inputs(self, source: Path | str) -> "Workload":
        """`source` is a file of them, or a --shape."""
        if isinstance(source, Path):
            changed = replace(self, inputs=_fit_inputs(source, self.method, 0), inputs_file=source)
        else:
            ones = _default_inputs(self.model, self.method, read_shapes(source, self.method))
            changed = replace(self, inputs=ones, inputs_file=None)
        _check_shape_limits(changed, source)
        return changed


def load_workload(
    model: Path | Program,
    *,
    data: Sequence[Path] = (),
    inputs: Path | None = None,
    etrecord: Path | None = None,
    method: str | None = None,
    threads: int = 0,
    case: int = 0,
    shape: str | None = None,
) -> Workload:
    """`model` may have been read already. Inputs default to a bundled program's own, or to ones."""
    program = model if isinstance(model, Program) else read_program(model)
    model = program.path
    chosen = choose_method(program, method)
    for file in data:
        read_data_index(file)
    shapes = {} if shape is None else read_shapes(shape, chosen)
    if inputs is None and not shapes and chosen.name in count_cases(model):
        inputs = model
    listed = list_samples(inputs) if inputs else []
    samples = () if listed == [inputs] else tuple(listed)
    inputs = samples[0] if samples else inputs
    values = _fit_inputs(inputs, chosen, case) if inputs else _default_inputs(model, chosen, shapes)
    files = export_files(program, etrecord)
    workload = Workload(model, tuple(data), files, chosen, values, inputs, threads, case, samples)
    if source := inputs or shape:
        _check_shape_limits(workload, source)
    for run in workload.runs[1:]:
        workload.with_inputs(run)  # A sample that does not fit is refused before any run.
    return workload


def file_bytes(model: Path, data: Sequence[Path]) -> int:
    """What an app would ship."""
    return sum(path.stat().st_size for path in (model, *data))


def _check_shape_limits(workload: Workload, source: Path | str) -> None:
    """Only the ETRecord knows more of the allowed shapes than their upper bounds."""
    record = workload.files.record
    exported = record.methods.get(workload.method.name) if record else None
    shapes = [shape or () for shape in workload.shapes]
    if record and exported and (fault := exported.shape_limits.fault(shapes)):
        given = source if isinstance(source, Path) else f"--shape {source}"
        raise EtprofError(
            f"{given}: {fault}, as {record.path.name} records. Give shapes that the export allows."
        )


def choose_method(program: Program, name: str | None) -> CompiledMethod:
    if name is None:
        name = next(iter(program.methods)) if len(program.methods) == 1 else "forward"
    if name not in program.methods:
        raise EtprofError(
            f"{program.path}: has no method {name!r}. "
            f"Choose one of its methods: {', '.join(program.methods)}."
        )
    return program.methods[name]


def _default_inputs(
    model: Path, method: CompiledMethod, shapes: Mapping[int, tuple[int, ...]]
) -> tuple[Input, ...]:
    """Ones, at the largest shape unless `shapes` has one, and the scalars of the export."""
    if not shapes:
        _refuse_large_bounds(model, method)
    inputs: list[Input] = []
    for index, value in enumerate(method.inputs):
        place = f"{model}: input {index}"
        if value.tensor is None:
            inputs.append(_exported_scalar(place, value))
            continue
        dtype = _storage_type(place, value.tensor)
        shape = shapes.get(index, value.tensor.shape)
        if math.prod(shape) * dtype.itemsize > MAX_BYTES:
            raise EtprofError(f"{place}, {value.tensor}, is over 2 GiB. Give smaller inputs.")
        inputs.append(TensorData(value.tensor.dtype, np.ones(shape, dtype)))
    return tuple(inputs)


def _refuse_large_bounds(model: Path, method: CompiledMethod) -> None:
    tensors = [value.tensor for value in method.inputs if value.tensor]
    dynamic = [tensor.shape for tensor in tensors if tensor.dynamic]
    needed = method.planned_bytes + sum(tensor.nbytes for tensor in tensors)
    if dynamic and needed > _MAX_DEFAULT_BYTES:
        raise EtprofError(
            f"{model}: with no inputs it would run at its largest shapes, {shape_text(dynamic)}, "
            f"which take {size(needed)} or more and can take many minutes. Give inputs of a usual "
            "size with --inputs, or in `etprof profile` with --shape."
        )


def _fit_inputs(path: Path, method: CompiledMethod, case: int) -> tuple[Input, ...]:
    arrays = read_values(path, "input", method.name, case)
    if (last := max(arrays, default=-1)) >= len(method.inputs):
        raise EtprofError(
            f"{path}: holds input{last}, but {method.name} takes {len(method.inputs)} input(s), "
            "counted from input0. Give this model's inputs."
        )
    inputs: list[Input] = []
    for index, value in enumerate(method.inputs):
        place = f"{path}: input {index}"
        if index in arrays and value.tensor:
            inputs.append(_fit_tensor(place, value.tensor, arrays[index]))
        elif index in arrays:
            inputs.append(_fit_scalar(place, value, arrays[index]))
        elif value.tensor is None:
            inputs.append(_exported_scalar(place, value))
        else:
            raise EtprofError(f"{place}, {value.tensor}, is missing. Save it as input{index}.")
    return tuple(inputs)


def _exported_scalar(place: str, value: Value) -> Input:
    if value.kind not in (*_SCALAR_KINDS, "string", "none"):
        raise EtprofError(f"{place} is a {value.kind}, which Java cannot pass. Export without it.")
    return value.scalar


def _fit_scalar(place: str, value: Value, array: Array) -> Input:
    if array.size != 1 or array.dtype.kind not in _SCALAR_KINDS.get(value.kind, ""):
        raise _mismatch(place, array, f"a single {value.kind}")
    number: bool | int | float = array.item()
    return float(number) if value.kind == "double" else number


def _fit_tensor(place: str, wanted: TensorInfo, array: Array) -> TensorData:
    """Floats are rounded to the model's precision; integers are converted if none changes."""
    dtype = _storage_type(place, wanted)
    whole = dtype.kind in _WHOLE
    if not fits(array.shape, wanted) or array.dtype.kind not in (_WHOLE if whole else dtype.kind):
        raise _mismatch(place, array, str(wanted))
    with np.errstate(over="ignore"):
        converted = array.astype(dtype, copy=False)
    tensor = TensorData(wanted.dtype, converted)
    if wanted.dtype in small_floats.NAMES:
        converted = TensorData.from_bytes(wanted.dtype, array.shape, tensor.to_bytes()).values
    kept = converted == array if whole else np.isfinite(converted) == np.isfinite(array)
    if not kept.all():
        raise EtprofError(
            f"{place} holds {array[~kept].flat[0]}, which does not fit the model's "
            f"{wanted.dtype}. Give this model's inputs."
        )
    return tensor


def _storage_type(place: str, tensor: TensorInfo) -> "np.dtype[np.generic]":
    dtype = storage_type(tensor.dtype)
    if dtype is None:
        raise EtprofError(f"{place} is {tensor.dtype}, which NumPy lacks. Use executor-runner.")
    return dtype


def _mismatch(place: str, array: Array, wanted: str) -> EtprofError:
    given = TensorInfo(array.dtype.name, array.shape)
    return EtprofError(f"{place} is {given}, but the model takes {wanted}. Give its own inputs.")
