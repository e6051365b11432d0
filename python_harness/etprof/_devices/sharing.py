"""Several commands on one phone: they take turns, and none removes what another needs."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from zlib import crc32

from filelock import FileLock, Timeout

from etprof._base.project import user_cache_dir
from etprof._build.toolchain.store import locked


class PhoneSharing:
    """Making one counts this command as a user of the phone, until it leaves or dies.

    It goes by the phone's own serial number, since a phone may be attached under two names.
    """

    def __init__(self, serial: str) -> None:
        self._folder = user_cache_dir() / "phones" / f"{crc32(serial.encode()):08x}"
        self._lock = FileLock(self._folder / f"{os.urandom(8).hex()}.lock", thread_local=False)
        with self.turn():
            self._folder.mkdir(exist_ok=True)
            self._lock.acquire()

    def turn(self) -> AbstractContextManager[None]:
        """Wait until no other command is running a job, and keep the others waiting."""
        return locked(self._folder)

    def leave(self) -> None:
        self._lock.release()
        _remove(Path(self._lock.lock_file))

    def has_users(self) -> bool:
        """Call it during a turn."""
        for path in self._folder.glob("*.lock"):
            try:
                with FileLock(path, timeout=0):
                    pass
            except Timeout:
                return True
            _remove(path)  # Its command was killed.
        return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
