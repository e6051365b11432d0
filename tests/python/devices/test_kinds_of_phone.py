"""The bundle on the processors and kernels that people's phones have, as qemu imitates them."""

import json
import shlex
import shutil
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from devices.phone import emulator
from etprof import EtprofError, read
from etprof._build.bundle import build_bundle
from etprof._build.toolchain import executorch
from etprof._build.toolchain.cross import TARGETS, CrossCompiler
from etprof._devices.interface import Finished, JobError, job_died
from support.in_process import run_etprof
from support.paths import MODELS

#: qemu's flags for each kind of phone, and the optional instructions that it then has.
PHONES = {
    "cortex-a53": (["-cpu", "cortex-a53"], set()),
    "dot products": (["-cpu", "cortex-a76"], {"sdot"}),
    "i8mm": (["-cpu", "max,sve=off,sme=off"], {"sdot", "smmla"}),
    "16 KB pages": (["-cpu", "cortex-a76", "-p", "16384"], {"sdot"}),
}
PROBE = """
#include <unistd.h>
#include <cstring>
int main(int, char** words) {
  if (!std::strcmp(words[1], "sdot")) asm volatile("sdot v0.4s, v1.16b, v2.16b" ::: "v0");
  if (!std::strcmp(words[1], "smmla")) asm volatile("smmla v0.4s, v1.16b, v2.16b" ::: "v0");
  return getpagesize() / 1024;
}
"""
#: Between them they use float, static int8, dynamic int8 and 4-bit kernels.
MODELS_WITH_ANSWERS = ("mixed_xnnpack", "tanh_gelu_16", "quantized_kernels")


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = tmp_path_factory.mktemp("probe") / "probe"
    compiler = CrossCompiler(TARGETS["arm64-v8a"]).program("g++")
    command = [compiler, "-static", "-march=armv8.6-a", "-x", "c++", "-", "-o", program]
    subprocess.run(command, input=PROBE.encode(), check=True)
    return program


@pytest.mark.parametrize("kind", PHONES)
def test_qemu_traps_what_the_core_lacks_and_has_the_page_size(probe, kind):
    """Otherwise the next test could not fail."""
    flags, instructions = PHONES[kind]
    for name in ("sdot", "smmla"):
        start = shlex.join(map(str, [emulator("aarch64"), *flags, probe, name]))
        ended = subprocess.run(["sh", "-c", f"ulimit -c 0; exec {start}"], capture_output=True)
        page_kb = 16 if "-p" in flags else 4
        assert ended.returncode == (page_kb if name in instructions else -4)


@pytest.mark.parametrize("kind", PHONES)
def test_the_bundle_gives_right_answers(fake, tmp_path, kind):
    fake.phone.run_programs(emulator_flags=PHONES[kind][0])
    tests = [
        {"model": f"{MODELS / name}.pte", "runs": 1}
        | dict.fromkeys(("inputs", "expected"), f"{MODELS / name}.npz")
        for name in MODELS_WITH_ANSWERS
    ]
    tests[-1] |= {"atol": 0.02, "rtol": 0}
    (tmp_path / "suite.yaml").write_text(json.dumps({"tests": tests}))
    suite = ["--suite", tmp_path / "suite.yaml", "-o", tmp_path / "out"]
    result = run_etprof("run-device-tests", *suite, "--device", fake.address)
    assert result.returncode == 0, result.stdout + result.stderr
    [trace] = (tmp_path / "out").rglob("quantized_kernels.etdump")
    assert all(any(part in name for name in read(trace).strings) for part in ("QC8W", "QB4W"))

    known = json.loads((MODELS / "llama_custom.json").read_bytes())
    llm = ["llm", MODELS / "llama_custom.pte", "--prompt-ids", known["prompt"], "-n", 4, "-r", 1]
    result = run_etprof(*llm, "--no-profile", "--format", "json", "--device", fake.address)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["results"][0]["tokens"] == known["reply"][:4]


def test_an_x86_64_emulator_with_16_kb_pages_is_refused_before_any_push(device, fake):
    with (executorch.sdk("x86_64") / "lib" / "libexecutorch.so").open("rb") as file:
        alignments = {load["p_align"] for load in ELFFile(file).iter_segments("PT_LOAD")}
    assert min(alignments) == TARGETS["x86_64"].largest_page_bytes
    fake.phone.set_properties({"ro.product.cpu.abilist": "x86_64"})
    fake.phone.replace_command("getconf", "echo 16384")
    with pytest.raises(EtprofError, match=r"has 16 KB pages.*up to 4 KB.*image with 4 KB pages"):
        device.prepare()
    assert not fake.services.pushed


@pytest.fixture
def prepared(device, fake):
    """Makes the device's programs be a shell script."""

    def prepare(script):
        fake.phone.replace_command("env", "true")
        device.prepare()
        fake.phone.replace_command("env", script)
        return device

    return prepare


@pytest.mark.parametrize(
    ("is_emulator", "features", "cause"),
    [
        ("1", "fp asimd sve2 sme sme2", "emulator announces SME or SVE.*Apple M4"),
        ("1", "fp asimd", "lacks an instruction"),
        ("0", "fp asimd sme2", "lacks an instruction"),
    ],
)
def test_an_illegal_instruction_is_explained(
    prepared, fake, tmp_path, is_emulator, features, cause
):
    fake.phone.set_properties({"ro.boot.qemu": is_emulator})
    fake.phone.replace_command("getconf", "echo 16384")  # This suits arm64.
    fake.phone.replace_command("grep", f"echo 'Features : {features}'")
    with pytest.raises(JobError, match=rf"signal 4 \(Illegal instruction\): .*{cause}"):
        prepared("ulimit -c 0; kill -ILL $$").run_job("", tmp_path, 60)


def test_a_phones_signals_are_named_by_linuxs_numbers():
    assert "signal 31 (Bad system call)" in str(job_died(Finished(-31, "", "")))
    assert "signal 40." in str(job_died(Finished(-40, "", "")))


def test_our_program_is_the_first_that_the_kernel_kills_for_memory(island, phone):
    build_bundle("arm64-v8a")
    phone.replace_command("env", f"{shutil.which('cat')} /proc/self/oom_score_adj")
    result = island.etprof("executor-runner", "--device", phone.address, "--num_executions=1")
    assert result.stdout == "1000\n", result.stderr
