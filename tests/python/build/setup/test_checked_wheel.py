"""Fetching a wheel by its hash. pip's only source is a folder of the test's."""

import hashlib
import os
import zipfile
from dataclasses import replace

import pytest

from etprof import EtprofError
from etprof._build.toolchain.checked_wheel import CheckedWheel

PLATFORM = "manylinux_2_28_aarch64"


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    file = tmp_path / f"sample-1.0-py3-none-{PLATFORM}.whl"
    with zipfile.ZipFile(file, "w") as archive:
        program = zipfile.ZipInfo("sample/lib/program")
        program.external_attr = 0o100755 << 16
        archive.writestr(program, "code")
        archive.writestr("sample/include/header.h", "text")
        archive.writestr("sample-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        metadata = "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n"
        archive.writestr("sample-1.0.dist-info/METADATA", metadata)
    monkeypatch.setenv("ETPROF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    return CheckedWheel("sample", "1.0", PLATFORM, hashlib.sha256(file.read_bytes()).hexdigest())


def test_only_the_needed_files_are_kept(wheel):
    folder = replace(wheel, keep=("sample/lib/*",), part="runtime").fetch()
    program = folder / "sample" / "lib" / "program"
    assert {path for path in folder.rglob("[!.]*") if path.is_file()} == {program}
    assert os.access(program, os.X_OK)


def test_another_file_under_the_same_name_is_refused(wheel):
    other = replace(wheel, sha256="0" * 64)
    with pytest.raises(EtprofError, match="does not have the expected hash"):
        other.fetch()
    assert other.cached() is None
