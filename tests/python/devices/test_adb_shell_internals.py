"""`adb/internals.py` leans on private parts of adb-shell, which no release of it promises."""

import ast
import hashlib
from importlib import metadata
from pathlib import Path

import adb_shell
import pytest

from support.paths import ROOT

PACKAGE = ROOT / "python_harness" / "etprof"


@pytest.mark.parametrize(
    ("file", "name", "digest"),
    [
        ("adb_device.py", "_AdbIOManager", "f449b33b9196"),
        ("adb_device.py", "AdbDevice.__init__", "686fb669e62d"),
        ("adb_device.py", "AdbDevice.connect", "f384fca53dac"),
        ("hidden_helpers.py", "_AdbTransactionInfo", "923c12ea08ce"),
        ("transport/usb_transport.py", "UsbTransport.__init__", "d6541fc2a737"),
    ],
)
def test_the_private_code_is_as_it_was_read(file, name, digest):
    """As text, since importing the USB transport would start libusb."""
    source = (Path(adb_shell.__file__).parent / file).read_text()
    node = ast.parse(source)
    for part in name.split("."):
        [node] = [each for each in node.body if getattr(each, "name", None) == part]
    found = hashlib.sha256(ast.get_source_segment(source, node).encode()).hexdigest()[:12]
    assert found == digest, (
        f"{name} is different in adb-shell {metadata.version('adb-shell')}. Read it against "
        f"adb/internals.py, then record {found} here."
    )


def test_no_other_file_reaches_into_a_private_part():
    def reaches(node):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("adb_shell"):
            return "hidden" in node.module or any(each.name[0] == "_" for each in node.names)
        is_private = isinstance(node, ast.Attribute) and node.attr.startswith("_")
        return is_private and ast.unparse(node.value) not in ("self", "super()")

    files = PACKAGE.glob("_devices/**/*.py")
    reaching = [f.name for f in files if any(map(reaches, ast.walk(ast.parse(f.read_text()))))]
    assert reaching == ["internals.py"]
