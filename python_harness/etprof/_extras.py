"""Optional parts of the package."""

from importlib.util import find_spec

from etprof._errors import EtprofError

_MODULES = {
    "adb": ("adb_shell", "adbutils"),
    "firebase": ("requests", "google.auth"),
    "fleet": ("duckdb", "pyarrow"),
    "frames": ("pandas", "pyarrow"),
    "perfetto": ("perfetto", "google.protobuf"),
    "spark": ("pyarrow", "pyspark"),
}


def require_extra(extra: str, purpose: str) -> None:
    """Call before importing what an extra provides. `purpose` is such as "Writing Parquet"."""
    if not all(map(_is_installed, _MODULES[extra])):
        raise EtprofError(f'{purpose} needs the "{extra}" extra. Run: pip install ".[{extra}]"')


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing
        return False
