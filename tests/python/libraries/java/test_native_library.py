"""How Java finds libetprof.so, and what an app sees when it cannot."""

import os
import re
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from etprof._base.project import VERSION
from etprof._build.native import native_dir
from support.paths import MODELS

PROBE = Path(__file__).with_name("Probe.java")
WORKS = ["enable: true", "error: null", "load: done", "load: done"]
WORKS += ["enabled: true", "write: true", "data: true"]


@pytest.fixture
def library(host):
    return native_dir() / "classpath" / "etprof-native" / "libetprof.so"


@pytest.fixture
def probe(java, host, tmp_path):
    jars = [entry for entry in host.classpath.split(os.pathsep) if entry.endswith(".jar")]

    def run(*entries, flags=()):
        classpath = os.pathsep.join([*jars, *map(str, entries)])
        result = java(PROBE, MODELS / "add.pte", tmp_path / "t", classpath=classpath, flags=flags)
        return result.stdout.splitlines()

    return run


def assert_cannot_profile(lines, *words):
    enable, error, first_load, second_load, *rest = lines
    assert [enable, *rest] == ["enable: false", "enabled: false", "write: false", "data: false"]
    assert first_load == second_load
    for word in words:
        assert word in error
        assert word in first_load


def test_a_missing_library_is_explained_and_profiling_calls_do_not_throw(probe):
    assert_cannot_profile(probe(), "libetprof.so", "etprof classpath")


def test_a_library_from_another_build_is_refused(probe, library, tmp_path):
    content = library.read_bytes()
    ours = re.search(re.escape(VERSION).encode() + rb"\+[0-9a-f]{12}", content)[0]
    theirs = ours[:-12] + b"0" * 12
    other = tmp_path / "other" / "etprof-native" / library.name
    other.parent.mkdir(parents=True)
    other.write_bytes(content.replace(ours, theirs))
    assert_cannot_profile(probe(other.parents[1]), ours.decode(), theirs.decode(), "the same AAR")


def test_a_library_in_a_jar_is_unpacked_and_leaves_nothing_behind(probe, library, tmp_path):
    with zipfile.ZipFile(tmp_path / "natives.jar", "w") as jar:
        jar.write(library, "etprof-native/libetprof.so")
        jar.writestr("etprof-native/files.txt", "libetprof.so\n")
    (temporary := tmp_path / "tmp").mkdir()
    assert probe(jar.filename, flags=[f"-Djava.io.tmpdir={temporary}"]) == WORKS
    assert not list(temporary.iterdir())


def test_the_library_path_is_the_fallback(probe, library):
    assert probe(flags=[f"-Djava.library.path={library.parent}"]) == WORKS


def test_the_library_exports_only_its_entry_point(library):
    with library.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        exported = [s.name for s in symbols if s.name and s["st_shndx"] != "SHN_UNDEF"]
    assert exported == ["JNI_OnLoad"]
