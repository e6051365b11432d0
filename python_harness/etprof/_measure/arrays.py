"""Users' .npz files, and tensors as NumPy arrays. float32 stands for floats that NumPy lacks."""

import os
import re
import tokenize
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.filetypes import FileType, sniff_file
from etprof._measure import small_floats
from etprof._model.bundled import Stored, StoredTensor, read_case

#: A Java array holds just under 2 GiB.
MAX_BYTES = (2 << 30) - 16
MAX_SAMPLES = 10_000

Array = NDArray[Any]

#: What np.load raises on a damaged file. It reads an array's header as Python source.
_DAMAGE = (
    *(ValueError, TypeError, EOFError, MemoryError, OverflowError, RuntimeError),
    *(SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)
#: The packed and uninterpreted types, whose elements are given as their bits.
_RAW = {"quint4x2": "uint8", "quint2x4": "uint8", "bits16": "uint16"}
_ROLES = ("input", "output")
_HOW_TO_SAVE = "Save it with numpy.savez(path, {role}0=first, {role}1=second)."


@dataclass(frozen=True)
class TensorData:
    dtype: str  #: PyTorch's name
    values: Array  #: in logical order, whatever the model's memory format

    def to_bytes(self) -> bytes:
        if self.dtype in small_floats.NAMES:
            return small_floats.encode(self.dtype, self.values)
        return self.values.astype(storage_type(self.dtype)).tobytes()

    @classmethod
    def from_bytes(cls, dtype: str, shape: tuple[int, ...], data: bytes) -> "TensorData":
        if dtype in small_floats.NAMES:
            return cls(dtype, small_floats.decode(dtype, data).reshape(shape))
        return cls(dtype, np.frombuffer(data, storage_type(dtype)).reshape(shape))


def storage_type(dtype: str) -> "np.dtype[Any] | None":
    """The NumPy type that holds a PyTorch dtype's values. All in ExecuTorch's schema have one."""
    name = "float32" if dtype in small_floats.NAMES else _RAW.get(dtype, dtype.removeprefix("q"))
    if not re.fullmatch(r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)", name):
        return None
    return np.dtype(name).newbyteorder("<")


def read_arrays(path: Path, role: str) -> dict[int, Array]:
    """The arrays of one `role`, "input" or "output", by position.

    They are named input0, input1, ..., or unnamed as `numpy.savez(path, a, b)` leaves them. A
    .npy file is the first alone. A sequence gives those of its first run.
    """
    path = runs_of(path)[0]
    fix = _HOW_TO_SAVE.format(role=role)
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {0: loaded} if isinstance(loaded, np.ndarray) else _pick(path, loaded, role)
    except OSError as error:
        cause = error.strerror or "the file is damaged"
        raise EtprofError(f"{path}: cannot read the {role}s: {cause}. Check the path.") from None
    except _DAMAGE:
        raise EtprofError(f"{path}: not a whole .npz file of numeric arrays. {fix}") from None
    for index, array in arrays.items():
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "biufc":
            raise EtprofError(
                f"{path}: {role} {index} does not hold plain numbers. Save it as bools, "
                "integers, floats or complex numbers, and bfloat16 or float8 as float32."
            )
    return arrays


def read_values(path: Path, role: str, method: str, case: int = 0) -> dict[int, Array]:
    """As `read_arrays`; of a bundled program, those of one of `method`'s test cases."""
    with suppress(OSError):  # reading it as arrays says why
        if path.is_file() and sniff_file(path) is FileType.BUNDLE:
            stored = read_case(path, method, case)
            values = stored.inputs if role == "input" else stored.outputs
            return dict(enumerate(map(_in_logical_order, values)))
    return read_arrays(path, role)


def _in_logical_order(value: Stored) -> Array:
    if not isinstance(value, StoredTensor):
        return np.array(value)
    as_stored = tuple(value.info.shape[dimension] for dimension in value.dim_order)
    array = TensorData.from_bytes(value.info.dtype, as_stored, value.data).values
    return array.transpose(np.argsort(value.dim_order))


def _pick(path: Path, archive: Any, role: str) -> dict[int, Array]:
    names: dict[int, str] = {}
    unused = []
    for name in archive.files:
        match = re.fullmatch(r"(input|output|arr)_?([0-9]{1,9})", name, re.IGNORECASE)
        if not match:
            _refuse_near_miss(path, name, role)
            unused.append(name)
        elif match[1].lower() in (role, "arr"):
            first = names.setdefault(int(match[2]), name)
            if first != name:
                raise EtprofError(f"{path}: {first} and {name} are the same {role}. Keep one.")
    if not names:
        held = ", ".join(archive.files[:8]) or "nothing"
        raise EtprofError(
            f"{path}: holds no {role}0, only: {held}. {_HOW_TO_SAVE.format(role=role)}"
        )
    if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
        raise EtprofError(f"{path}: its arrays are over the limit of 2 GiB. Use smaller ones.")
    if unused:
        _point_out(path.absolute().parent, ", ".join(unused[:8]))
    return {index: archive[name] for index, name in sorted(names.items())}


def _refuse_near_miss(path: Path, name: str, role: str) -> None:
    """A mistyped output would go unchecked, and its test would pass."""
    match = re.fullmatch(r"([a-z]{1,9})[\W_]*([0-9]{1,9})\W*", name.strip().lower())
    if match and get_close_matches(match[1], _ROLES, n=1, cutoff=0.66) == [role]:
        raise EtprofError(f"{path}: holds {name!r}, which looks like {role}{match[2]}. Rename it.")


@cache  # a file is read for its inputs and again for its outputs, and samples share their names
def _point_out(folder: Path, names: str) -> None:
    note(f"Note: arrays that are not named inputN or outputN are not used: {names} in {folder}")


def list_samples(path: Path) -> list[Path]:
    """A folder's files of arrays, in order of name; or else the path itself.

    In a folder that has no such file, each subfolder that has some is a sample: a sequence of runs.
    """
    if not _is_folder(path):
        return [path]  # if it is no file either, reading it says why
    samples = _array_files(path)
    if not samples:
        samples = [entry for entry in _entries(path) if _is_folder(entry) and _array_files(entry)]
    if not samples:
        raise EtprofError(
            f"{path}: holds no .npz or .npy file. Give the folder that the samples are directly "
            "in, or one with a subfolder for each sequence of runs."
        )
    if sum(len(runs_of(sample)) for sample in samples) > MAX_SAMPLES:
        raise EtprofError(f"{path}: holds more than {MAX_SAMPLES:,} samples. Give fewer.")
    return samples


def runs_of(sample: Path) -> list[Path]:
    """The file of each run. In a sequence, numbers count by value, so 2.npz precedes 10.npz."""
    files = _array_files(sample) if _is_folder(sample) else []
    return sorted(files, key=_natural_order) or [sample]


def _natural_order(path: Path) -> list[tuple[str, int]]:
    pieces = re.findall(r"([^0-9]*)([0-9]*)", path.stem.casefold())
    return [(text, int(digits or -1)) for text, digits in pieces]


def _array_files(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.suffix.lower() in (".npz", ".npy")]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise EtprofError(
            f"{folder}: cannot list the samples: {error.strerror}. Check the path."
        ) from None


def _is_folder(path: Path) -> bool:
    # Path.is_dir raises on some bad paths, and reading the path gives a better message.
    return os.path.isdir(path)  # noqa: PTH112
