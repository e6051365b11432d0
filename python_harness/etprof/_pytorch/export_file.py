"""Telling what kind of file an export is, without opening its pickles."""

import zipfile
from pathlib import Path
from typing import Literal

from etprof._base.errors import EtprofError
from etprof._base.filetypes import FileType, sniff_file

#: The members of an ETRecord that hold the program as it was before lowering.
RECORDED_PROGRAM = tuple(
    f"exported_program{part}" for part in ("", "_state_dict", "_constants", "_example_inputs")
)
_FIX = "Give a .pt2 from torch.export.save(torch.export.export(model, inputs), path)."


def export_kind(path: Path) -> Literal["pt2", "etrecord"]:
    """Raises EtprofError for any other file."""
    try:
        if (found := sniff_file(path)) not in (FileType.ZIP, FileType.UNKNOWN):
            raise EtprofError(f"{path}: this is {found.value}, not an export. {_FIX}")
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot read the export: {error.strerror or error}. Check the path."
        ) from None
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise EtprofError(f"{path}: is not a whole export. {_FIX}") from None
    if "ETRECORD_V0" in names:
        if not names.issuperset(RECORDED_PROGRAM):
            raise EtprofError(f"{path}: this ETRecord holds no exported program. {_FIX}")
        return "etrecord"
    if any(name.endswith("/data.pkl") and name.count("/") == 1 for name in names):
        raise EtprofError(f"{path}: is from torch.save or TorchScript, and is no export. {_FIX}")
    if not any(name.endswith(".json") for name in names):
        raise EtprofError(f"{path}: holds no exported program. {_FIX}")
    return "pt2"
