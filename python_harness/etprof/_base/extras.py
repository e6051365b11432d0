"""Optional parts of the package."""

import importlib
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.project import SOURCES

EXTRAS = {
    "firebase": ("requests", "google.auth"),
    "fleet": ("duckdb", "pyarrow"),
    "frames": ("pandas", "pyarrow"),
    "perfetto": ("perfetto", "google.protobuf"),
    "spark": ("pyarrow", "pyspark"),
    "tokenizer": ("sentencepiece", "tiktoken", "tokenizers"),
    "dev": ("pytest", "xdist", "hypothesis", "mypy", "ruff"),
}


def require_extra(extra: str, purpose: str) -> None:
    """Call before importing what an extra provides. `purpose` is such as "Writing Parquet".

    Under the `harness` launcher this installs it. The user's own environment is left alone.
    """
    if has_extra(extra):
        return
    if not is_launcher_environment():
        raise EtprofError(f'{purpose} needs the "{extra}" extra. Run: {install_command(extra)}')
    # The launcher may have to remake this environment, so it runs on the Python beneath it.
    python = getattr(sys, "_base_executable", sys.executable)
    if subprocess.call([python, SOURCES / "harness", "--install-extra", extra]) != 0:
        raise EtprofError(f'{purpose} needs the "{extra}" extra, which could not be installed.')
    importlib.invalidate_caches()


def has_extra(extra: str) -> bool:
    try:
        return all(find_spec(module) for module in EXTRAS[extra])
    except ModuleNotFoundError:  # a parent package is missing
        return False


def install_command(extra: str) -> str:
    return f'pip install "etprof[{extra}]"'


def is_launcher_environment() -> bool:
    return Path(sys.prefix).resolve() == (SOURCES / ".harness" / "venv").resolve()
