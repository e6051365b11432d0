"""The folder in which a tuning keeps its work, so that an interrupted one can go on."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._base.project import VERSION

_MARK = "README.txt"
_EXPLANATION = (
    "This is the unfinished work of `etprof tune`, which goes on from here if it is run again.\n"
    "The folder can be deleted.\n"
)


class Workspace:
    """Each product is named by all that it was made from, so a stale one is never found."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, name: str, *made_from: object) -> Path:
        digest = hashlib.sha256(repr((VERSION, made_from)).encode()).hexdigest()[:16]
        return self._folder / f"{digest}-{name}"

    def remember(self, name: str, made_from: object, compute: Callable[[], Any]) -> Any:
        """The result of `compute`, which JSON can hold, from an earlier run if there was one."""
        path = self.path(f"{name}.json", made_from)
        if not path.exists():
            write_atomically(path, json.dumps(compute()))
        return json.loads(path.read_bytes())


def identity(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    """What changes when one of the files does. Reading gigabytes for a hash would be slow."""
    return [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(files)]


@contextmanager
def workspace(folder: Path) -> Iterator[Workspace]:
    """The folder is removed when the block succeeds."""
    mark = folder / _MARK
    if folder.exists():
        if not (mark.is_file() and mark.read_bytes() == _EXPLANATION.encode()):
            raise EtprofError(
                f"{folder}: tuning keeps its work under this name, and it holds something else. "
                "Move it, or choose another name with -o."
            )
        note(f"Going on from the work in {folder}")
    write_atomically(mark, _EXPLANATION.encode())
    try:
        yield Workspace(folder)
    except BaseException:
        if any(path != mark for path in folder.iterdir()):
            note(f"The work so far is kept in {folder}. The next run with this -o goes on from it.")
        else:
            shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)
