"""Files that the harness keeps on a phone, stored by hash so that each is pushed once."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from etprof._base.errors import EtprofError
from etprof._devices.adb.errors import TransferError
from etprof._devices.adb.link import Link
from etprof._devices.adb.route import ANSWER_TIMEOUT

#: The shell can write here, and an app can read what the shell leaves readable.
FOLDER = "/data/local/tmp/etprof"

_SLOWEST_HASHING = 10 << 20  # bytes a second


class Staging:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._present: set[str] = set()
        self._pushed: dict[Path, set[str]] = {}

    def stage(self, file: Path, mode: int = 0o644) -> str:
        """Return the path of a checked copy on the device, which has the file's own name."""
        digest = local_hash(file)
        folder = f"{FOLDER}/files/{digest}"
        remote = f"{folder}/{file.name}"
        if remote not in self._present:
            size = file.stat().st_size
            if remote_hash(self._link, remote, size) != digest:
                self.make_folder(folder)
                self._link.push(file, remote, mode)
                self._pushed.setdefault(file, set()).add(remote)
                if remote_hash(self._link, remote, size) != digest:
                    raise self._damaged(file)
            self._present.add(remote)
        return remote

    def unstage(self, file: Path) -> None:
        """Remove the copies that we pushed. One that was already there may be another command's."""
        for remote in self._pushed.pop(file, ()):
            self._present.discard(remote)
            folder = str(PurePosixPath(remote).parent)
            # The folder stays if it holds the same bytes under another name.
            self._link.run(["rm", "-f", remote], ["rmdir", folder], check=False)

    def stage_programs(self, files: Sequence[Path]) -> str:
        """Return a folder on the device that holds checked, executable copies of these files.

        Their names are plain words. After a push that was cut, only the rest is pushed.
        """
        digests = {file: local_hash(file) for file in files}
        listing = " ".join(f"{file.name} {digest}" for file, digest in digests.items())
        folder = f"{FOLDER}/programs/{hashlib.sha1(listing.encode()).hexdigest()[:16]}"

        def lacking() -> list[Path]:
            sums = ["sha1sum", *(file.name for file in files)]
            lines = self._link.run(["cd", folder], sums, check=False).text.splitlines()
            present = {tuple(line.split()) for line in lines}
            return [file for file, digest in digests.items() if (digest, file.name) not in present]

        if wanted := lacking():
            self.make_folder(folder)
            for file in wanted:
                self._link.push(file, f"{folder}/{file.name}", 0o755)
            if damaged := lacking():
                raise self._damaged(damaged[0])
        return folder

    def make_folder(self, folder: str) -> None:
        """Make a folder two levels under `FOLDER` that an app can enter, whatever the umask.

        No app may list these folders, or any app on the phone could copy the user's models and
        inputs. The test app is given whole paths, which hold a hash or a random name.
        """
        parent = str(PurePosixPath(folder).parent)
        self._link.run(["mkdir", "-p", folder], ["chmod", "711", FOLDER, parent, folder])

    def forget(self) -> None:
        """Check each file again before its next use."""
        self._present.clear()

    def remove_all(self) -> None:
        self._link.run(["rm", "-rf", FOLDER])

    def _damaged(self, file: Path) -> TransferError:
        return TransferError(
            f"{self._link.name}: the copy of {file} has another hash. Check the cable, and that "
            "nothing is writing the file, and run the command again."
        )


def local_hash(file: Path) -> str:
    """The file's SHA-1, which tells files apart. Android before 8 has no sha256sum."""
    digest = hashlib.sha1(usedforsecurity=False)
    try:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    except OSError as error:
        raise EtprofError(f"{file}: cannot read: {error.strerror}. Check the path.") from None
    return digest.hexdigest()


def remote_hash(link: Link, path: str, size: int) -> str | None:
    """The SHA-1 of a file on the device, or None if it is missing. `size` sets the time-out."""
    done = link.run(
        ["sha1sum", path], timeout=ANSWER_TIMEOUT + size / _SLOWEST_HASHING, check=False
    )
    digest = re.search(r"[0-9a-f]{40}", done.text)
    return digest[0] if digest and done.status == 0 else None
