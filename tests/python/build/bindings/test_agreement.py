"""Java and C++ that disagree are stopped by the compiler, or else when the library loads."""

import shutil
import subprocess

import pytest

from etprof._build.bindings.outputs import regenerate
from etprof._build.toolchain import executorch, java, native
from support.paths import ROOT


@pytest.fixture
def tree(tmp_path):
    for folder in ("schemas", "jni"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def change_schema(tree, old, new):
    schema = tree / "schemas" / "jni.yaml"
    assert old in schema.read_text()
    schema.write_text(schema.read_text().replace(old, new))
    regenerate(tree)


def compile_cpp(tree, source):
    jdk, sdk = java.jdk_home() / "include", executorch.sdk() / "include"
    c10 = sdk / "executorch/runtime/core/portable_type/c10"
    folders = [tree / "jni", ROOT / "cpp/include", jdk, jdk / "linux", jdk / "darwin", sdk, c10]
    flags = ["-std=c++17", "-fsyntax-only", "-DC10_USING_CUSTOM_GENERATED_MACROS"]
    command = [native.compiler(), *flags, *(f"-I{f}" for f in folders), tree / "jni" / source]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("source", "old", "new", "culprit"),
    [
        ("profiler.cpp", "{batch: long}", "{batch: int}", "free_batch"),
        ("profiler.cpp", "returns: boolean", "returns: int", "is_enabled"),
        ("generated/bindings.cpp", "{value: 0x23,", "{value: 0x26,", "kErrorInvalidProgram"),
    ],
)
def test_cpp_that_disagrees_with_the_schema_does_not_compile(tree, source, old, new, culprit):
    before = compile_cpp(tree, source)
    assert before.returncode == 0, before.stderr
    change_schema(tree, old, new)
    after = compile_cpp(tree, source)
    assert after.returncode != 0
    assert culprit in after.stderr
