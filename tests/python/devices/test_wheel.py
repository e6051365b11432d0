"""The prebuilt wheel, installed in a fresh environment on a computer that has no compiler."""

import json
import re
import zipfile
from io import BytesIO

import pytest
from elftools.elf.elffile import ELFFile

from etprof import read
from etprof._base.project import VERSION, cache_dir
from support.in_process import run_etprof
from support.installation import Installation, check
from support.paths import MODELS, ROOT
from support.tools import assert_refused

MEGABYTE = 1_000_000
#: The symbol versions of manylinux_2_28, which ExecuTorch's own libraries may need.
NEWEST = {"GLIBC": (2, 28), "GCC": (7, 0, 0), "CXXABI": (1, 3, 11), "GLIBCXX": (3, 4, 24)}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel") / "for the team"
    result = run_etprof("build", "--wheel", folder)
    assert result.returncode == 0, result.stderr
    [made] = folder.iterdir()
    assert result.stdout == f"wheel: {made}\n"
    return made


def test_the_wheel_is_small_suits_every_system_and_has_its_licences(wheel):
    assert wheel.name == f"etprof-{VERSION}-py3-none-any.whl"
    assert wheel.stat().st_size <= 20 * MEGABYTE
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    for abi in ("arm64-v8a", "x86_64"):
        for file in ("etprof/etprof_job", "system/libc.so.6", "licences/glibc-COPYING.LIB"):
            assert f"etprof/_prebuilt/{abi}/{file}" in names
    assert not [name for name in names if re.search("libexecutorch|libcustom_ops", name)]


def test_our_programs_ask_little_of_a_desktop_and_name_no_folder_of_this_one(wheel):
    with zipfile.ZipFile(wheel) as archive:
        ours = [name for name in archive.namelist() if re.search("_prebuilt/.+/etprof/", name)]
        assert len(ours) >= 6
        for name in ours:
            code = archive.read(name)
            assert bytes(ROOT) not in code and bytes(cache_dir()) not in code, name
            needs = ELFFile(BytesIO(code)).get_section_by_name(".gnu.version_r")
            for _, versions in needs.iter_versions() if needs else ():
                for version in versions:
                    library, _, number = version.name.partition("_")
                    assert tuple(map(int, number.split("."))) <= NEWEST[library], name


def test_it_profiles_on_a_phone_and_on_the_host_with_no_compiler(wheel, island, phone, tmp_path):
    installed = Installation(tmp_path, wheel)
    installed.env |= {"PATH": "", "CXX": "", "JAVA_HOME": ""}

    # This fetches ExecuTorch for the phone, since the island has no network.
    installed.output("build", "--bundle", "by hand")
    command = [installed.venv / "bin" / "etprof", "profile", MODELS / "mixed_xnnpack.pte"]
    command += ["--runs", "2", "--device", phone.address, "-o", "phone.etdump"]
    result = island.run(command, cwd=installed.work, env=installed.env)
    assert result.returncode == 0, result.stderr
    trace = read(installed.work / "phone.etdump")
    assert trace.capture.labels["abi"] == "arm64-v8a" and "DELEGATE_CALL" in trace.strings
    assert sum(file.lstat().st_size for file in installed.cache.rglob("*")) <= 200 * MEGABYTE

    installed.assert_profiles_a_model()
    known = json.loads((MODELS / "llama_custom.json").read_bytes())
    llm = ["llm", MODELS / "llama_custom.pte", "--prompt-ids", ",".join(map(str, known["prompt"]))]
    llm += ["-n", "3", "-r", "1", "--no-profile", "--device", "host", "--format", "json"]
    assert json.loads(installed.output(*llm))["results"][0]["tokens"] == known["reply"][:3]

    aar = installed.output("build", "--monitor").partition(": ")[2].strip()
    assert "classes.jar" in zipfile.ZipFile(aar).namelist()
    assert zipfile.is_zipfile(installed.output("classpath", "--monitor").strip())
    assert re.search(r"ok +Programs for arm64-v8a +prebuilt", installed.output("doctor"))
    assert_refused(installed.run("build", "--wheel", "again"), "needs a checkout")
    release_check = ROOT / "tests" / "release" / "check_installed.py"
    check(installed.venv / "bin" / "python", release_check, env=installed.env)
    tools = [tool.name for tool in (installed.cache / "tools").iterdir() if tool.is_dir()]
    assert tools and all(re.fullmatch("executorch-.*-runtime", tool) for tool in tools)
