"""`generate`, through its command line. UPDATE_GOLDEN=1 refreshes the golden files."""

import os
import re
import shutil
from pathlib import Path

import pytest

from etprof import EtprofError
from etprof._base.project import VERSION
from etprof._build.bindings.interface import read_interface
from etprof._build.bindings.jni import build_id
from etprof._build.bindings.outputs import OUTPUTS
from support.paths import ROOT
from support.tools import assert_refused, etprof

GOLDEN = Path(__file__).with_name("golden")
SAMPLE = (GOLDEN / "jni.yaml").read_text()
JNI_OUTPUTS = [output.path for output in OUTPUTS if output.schema == "schemas/jni.yaml"]


@pytest.fixture
def schema(tmp_path):
    shutil.copytree(ROOT / "schemas", tmp_path / "schemas")
    return Path(shutil.copy(GOLDEN / "jni.yaml", tmp_path / "schemas"))


def generate(schema, *flags):
    return etprof("generate", "--root", schema.parents[1], *flags)


def test_the_committed_files_are_up_to_date():
    result = etprof("generate", "--check")
    assert result.returncode == 0, result.stdout + result.stderr


def test_output_matches_the_golden_files(schema, tmp_path):
    assert generate(schema).returncode == 0
    for path in JNI_OUTPUTS:
        made = (tmp_path / path).read_text().replace(f'"{VERSION}+', '"VERSION+')
        golden = GOLDEN / Path(path).name
        if os.environ.get("UPDATE_GOLDEN"):
            golden.write_text(made)
        assert made == golden.read_text(), "if this is intended, rerun with UPDATE_GOLDEN=1"


def test_check_names_what_is_stale_and_only_that_is_rewritten(schema, tmp_path):
    generate(schema)
    edited, deleted, saved_on_windows, untouched = (tmp_path / path for path in JNI_OUTPUTS)
    right = edited.read_bytes()
    edited.write_bytes(b"\xff edited")
    deleted.unlink()
    saved_on_windows.write_bytes(saved_on_windows.read_bytes().replace(b"\n", b"\r\n"))
    os.utime(untouched, (1, 1))

    checked = generate(schema, "--check")
    assert checked.returncode == 1
    assert checked.stdout.splitlines() == [f"stale: {path}" for path in JNI_OUTPUTS[:2]]
    assert "harness generate" in checked.stderr
    assert not deleted.exists()

    assert generate(schema).stdout.splitlines() == [f"wrote: {path}" for path in JNI_OUTPUTS[:2]]
    assert edited.read_bytes() == right
    assert untouched.stat().st_mtime == 1


def test_a_bad_or_missing_schema_is_one_message_and_writes_nothing(schema, tmp_path):
    schema.write_text(SAMPLE.replace("small: int", "small: float"))
    assert_refused(generate(schema), schema, "everyPlainType.parameters.small", "'float'")
    schema.unlink()
    assert_refused(generate(schema), schema, "cannot read")
    assert [path.name for path in tmp_path.iterdir()] == ["schemas"]


def test_an_unwritable_output_is_one_message(schema, tmp_path):
    (tmp_path / "android").write_text("not a folder")
    assert_refused(generate(schema), tmp_path / "android", "cannot write")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "version: Input should be 1"),
        ("version: 1", "", "version: missing; add it"),
        ("methods:", "Methods:", "Methods: unknown key; check its spelling and letter case"),
        ("org.pytorch.executorch.", "", "is not a class with its package"),
        ("small: int", "small: Int", "unknown type 'Int'; use one of boolean, int, long"),
        ("returns: long", "returns: void", "everyPlainType.returns: unknown type 'void'"),
        ("nothing:", "do_nothing:", "'do_nothing' is not lowerCamelCase"),
        ("nothing:", "delete:", "'delete' is a keyword of Java or C++"),
        ("nothing:", "staticCast:", "'staticCast' is a keyword of Java or C++"),
        ("small:", "final:", "'final' is a keyword of Java or C++"),
        ("small:", "env:", "'env' is taken by the generated code"),
        ("nothing:", "hashCode:", "'hashCode' is taken by the generated code"),
        ("nothing:", "takeTextUtf8:", "ends in 'Utf8'"),
        ("nothing:", "takeText:", "the key 'takeText' is repeated"),
        ("small:", "large:", "the key 'large' is repeated"),
        ("LOWEST", "lowest", "'lowest' is not UPPER_SNAKE_CASE"),
        ("LOWEST", "BUILD", "'BUILD' is taken by the generated code"),
        ("LOWEST", "MODE_MMAP", "'MODE_MMAP' is declared in 2 groups"),
        ("-0x10", "0x80000000", "LOWEST.value: Input should be less than 2147483648"),
        ("-0x10", "true", "LOWEST.value: Input should be a valid integer"),
        ("    scope: etprof::LoadMode\n", "", "'equals' needs the group's 'header' and 'scope'"),
        ("kMmap", "'1 + 1'", "'1 + 1' is not valid here"),
        ("etprof/model.h", "<model.h>", "write it like 'etprof/model.h'"),
        ("doc: Encodes.", "doc: ' '", "takeText.doc: is empty"),
        ("doc: Encodes.", "doc: a */ b", "holds '*/', which would break a comment"),
        ("doc: Encodes.", r"doc: C:\users", "holds '\\', which would break a comment"),
        ('"string[]"}', "string[]}", "not valid YAML"),
    ],
)
def test_each_fault_is_named(schema, old, new, message):
    assert old in SAMPLE
    schema.write_text(SAMPLE.replace(old, new))
    with pytest.raises(EtprofError, match=re.escape(message)) as error:
        read_interface(schema)
    assert str(error.value).startswith(str(schema))


def test_the_build_id_follows_the_interface_not_its_wording_or_encoding(schema):
    def id_of(content):
        schema.write_bytes(content.encode())
        return build_id(read_interface(schema))

    original = id_of(SAMPLE)
    assert original.startswith(f"{VERSION}+")
    assert id_of(SAMPLE.replace("Encodes", "Converts").replace("Plain n", "N")) == original
    assert id_of("\ufeff" + SAMPLE.replace("\n", "\r\n")) == original
    assert id_of(SAMPLE.replace("small: int", "small: long")) != original
    assert id_of(SAMPLE.replace("-0x10", "-0x11")) != original
