"""The user's adb keys, so that a phone which trusts their adb also trusts us."""

import base64
import os
import socket
from pathlib import Path
from tempfile import TemporaryDirectory

from adb_shell.auth import keygen
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa, utils
from filelock import FileLock

from etprof._base.errors import EtprofError
from etprof._base.files import read_bytes


class Key:
    """A signer for adb-shell. Its own need `adbkey.pub`, which adb no longer relies on."""

    def __init__(self, path: Path) -> None:
        try:
            key = serialization.load_pem_private_key(read_bytes(path, "adb key", 1 << 16), None)
        except (ValueError, TypeError):
            key = None
        if not isinstance(key, rsa.RSAPrivateKey) or key.key_size != 2048:
            raise EtprofError(
                f"{path}: not an adb key (2048-bit RSA, as PEM, with no password). "
                "Move it away, and a new one is made."
            )
        self._path = path
        self._key = key

    def Sign(self, token: bytes) -> bytes:
        return self._key.sign(token, padding.PKCS1v15(), utils.Prehashed(hashes.SHA1()))

    def GetPublicKey(self) -> bytes:
        encoded = base64.b64encode(keygen.encode_pubkey(self._path))
        return encoded + f" etprof@{socket.gethostname()}".encode()


def user_keys() -> list[Key]:
    """The user's own key, made where adb will find it if there is none, then ADB_VENDOR_KEYS."""
    own = Path.home() / ".android" / "adbkey"
    if not own.exists():
        _create(own)
    paths = [own]
    for entry in filter(None, os.environ.get("ADB_VENDOR_KEYS", "").split(os.pathsep)):
        path = Path(entry)
        paths += [path] if path.is_file() else sorted(path.glob("*.adb_key"))
    return [Key(path) for path in paths]


def _create(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Phones connect in parallel, and must all be offered the one key that is kept.
        with FileLock(path.with_name("etprof.lock")), TemporaryDirectory(dir=path.parent) as draft:
            if path.exists():
                return
            made = Path(draft, path.name)
            keygen.keygen(str(made))
            made.chmod(0o600)
            made.with_suffix(".pub").replace(path.with_suffix(".pub"))
            made.replace(path)
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot create an adb key: {error.strerror}. "
            "Make that folder writable, or set HOME to one that is."
        ) from None
