"""Running executor_runner on a device as if it ran here: files go there, and results come back."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path
from etprof._devices.interface import Device, Finished
from etprof._devices.libraries import calls_of, libraries_for
from etprof._model.program import read_program

_DEFAULT_MODEL = "model.pte"
_READ = ("model_path", "data_path", "ptd_path", "inputs", "library")
#: The name that each written file, or group of files, has in the runner's working folder.
_WRITTEN = {"etdump_path": "etprof-trace", "output_file": "etprof-output"}


def run_executor_runner(device: Device, arguments: Sequence[str]) -> Finished:
    """Flags pass through unchanged, but for the paths in them."""
    flags = list(_split_flags(arguments))
    if all(flag != "model_path" for flag, _ in flags) and Path(_DEFAULT_MODEL).exists():
        flags.insert(0, ("model_path", _DEFAULT_MODEL))
    _refuse_overwriting(flags)
    own = tuple(dict.fromkeys(Path(value) for flag, value in flags if flag == "library"))
    device.setup = replace(device.setup, libraries=own)
    model = Path(dict(flags).get("model_path", ""))
    libraries = libraries_for(device, {model: _calls(model)})
    flags = [(flag, value) for flag, value in flags if flag != "library"]
    flags[:0] = [("library", str(library)) for library in libraries]
    local_names: dict[str, str] = {}
    with TemporaryDirectory(prefix="etprof-") as folder:

        def stage(text: str, *, listed: bool = False) -> str:
            staged = device.stage(_readable(Path(text)))
            if listed and "," in staged:  # a folder's comma would split the list
                staged = device.stage(Path(shutil.copy(text, mkdtemp(dir=folder))))
            local_names[staged] = text
            return staged

        passed = []
        for flag, value in flags:
            if flag in _WRITTEN and value:
                local_names[_WRITTEN[flag]] = value
                value = _WRITTEN[flag]
            elif flag == "inputs" and value:
                value = ",".join(stage(text, listed=True) for text in value.split(",") if text)
            elif flag and value:
                value = stage(value)
            passed.append(f"--{flag}={value}" if flag else value)
        results = Path(mkdtemp(dir=folder))
        finished = device.run_executor_runner(passed, results)
        for name in local_names.keys() & _WRITTEN.values():
            for result in results.glob(f"{name}*"):
                destination = Path(local_names[name] + result.name.removeprefix(name))
                with atomic_path(destination) as temporary:
                    shutil.copyfile(result, temporary)
    for there, here in local_names.items():
        stdout, stderr = finished.stdout.replace(there, here), finished.stderr.replace(there, here)
        finished = replace(finished, stdout=stdout, stderr=stderr)
    return finished


def _split_flags(arguments: Sequence[str]) -> Iterator[tuple[str | None, str]]:
    """Yield (flag, value) for the flags that name files, and (None, argument) for the rest."""
    remaining = iter(arguments)
    for argument in remaining:
        spelling, equals, value = argument.partition("=")
        flag = spelling.lstrip("-").replace("-", "_")
        if spelling.startswith("-") and (flag in _READ or flag in _WRITTEN):
            given = value if equals else next(remaining, "--")
            if given.startswith("--") and not equals:
                raise EtprofError(f"{spelling} needs a value. Give it a path.")
            yield flag, given
        else:
            yield None, argument


def _calls(model: Path) -> set[str]:
    """What the model's methods call. An unreadable model is left for the runner to explain."""
    with suppress(EtprofError):
        if model.is_file():
            program = read_program(model)
            return calls_of(program, program.methods)
    return set()


def _refuse_overwriting(flags: Sequence[tuple[str | None, str]]) -> None:
    read = {os.path.realpath(value) for flag, value in flags if flag in _READ}
    for flag, value in flags:
        if flag == "etdump_path" and value and os.path.realpath(value) in read:
            raise EtprofError(
                f"{value}: the trace would overwrite this input. Choose another file."
            )


def _readable(path: Path) -> Path:
    try:
        path.open("rb").close()
    except OSError as error:
        raise EtprofError(f"{path}: cannot read: {error.strerror}. Check the path.") from None
    return path
