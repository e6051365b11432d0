import subprocess
from types import SimpleNamespace

import pytest

from etprof import EtprofError
from etprof._build.gradle import run_gradle
from etprof._build.toolchain.cross import TARGETS, CrossCompiler
from etprof._build.toolchain.native import escape_in_specs
from support.tools import need_program


def test_gcc_links_from_a_folder_whose_name_has_a_space(tmp_path):
    folder = tmp_path / "my 100% tools"
    specs = folder / "lib" / "gcc" / "target" / "12" / "specs"
    specs.parent.mkdir(parents=True)
    specs.write_text(f"*link:\n+ -rpath {folder}/lib\n\n")  # as conda's GCC has it
    escape_in_specs(folder)
    link = [need_program("g++"), f"-specs={specs}", "-x", "c++", "-", "-o", tmp_path / "program"]
    subprocess.run(link, input=b"int main() {}", check=True)
    assert f"{folder}/lib".encode() in (tmp_path / "program").read_bytes()


def test_on_windows_a_build_is_refused_before_any_tool_is_fetched(monkeypatch):
    monkeypatch.setattr("etprof._build.toolchain.process.sys", SimpleNamespace(platform="win32"))
    for build in (lambda: CrossCompiler(TARGETS["arm64-v8a"]), lambda: run_gradle(["help"])):
        with pytest.raises(EtprofError, match=r"needs Linux, WSL or macOS.*--wheel"):
            build()
