"""A kernel of a user's own, and a model that calls it: out = 10 * a + b."""

import subprocess

from support.paths import MODELS, ROOT


def build_kernel(folder, compiler, sdk):
    """As docs/profile.md says."""
    library = folder / "libmine.so"
    include = [sdk / "include", sdk / "include/executorch/runtime/core/portable_type/c10"]
    command = [compiler, "-std=c++17", "-shared", "-fPIC", "-o", library]
    command += ["-DC10_USING_CUSTOM_GENERATED_MACROS", *(f"-I{each}" for each in include)]
    command += [ROOT / "tests/python/measure/user_kernel.cpp", f"-L{sdk / 'lib'}", "-lexecutorch"]
    subprocess.run(command, check=True)
    return library


def write_model(folder):
    model = folder / "mix.pte"
    model.write_bytes((MODELS / "add.pte").read_bytes().replace(b"aten::add", b"mine::mix"))
    return model
