"""The native runtime on a phone. The arm64 bundle runs under qemu-user: see devices/phone.py."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from etprof import EtprofError, read
from etprof._build import android_native
from etprof._build.bundle import build_bundle
from etprof._build.elf import needed_libraries
from etprof._build.toolchain import executorch
from etprof._build.toolchain.cross import TARGETS, CrossCompiler
from etprof._devices.interface import JobError
from support.in_process import run_etprof, unwrapped
from support.names import AWKWARD_NAMES
from support.paths import MODELS
from support.tools import assert_refused, heed_ctrl_c
from support.user_kernel import build_kernel, write_model

ADD = MODELS / "add.pte"


@pytest.fixture(scope="module", autouse=True)
def bundle():
    """Built first, since the island has no network from which to fetch the compiler."""
    return build_bundle("arm64-v8a")


@pytest.fixture(autouse=True)
def no_ndk(monkeypatch):
    for abi in android_native.ABIS:
        monkeypatch.delenv(android_native.prefix_variable(abi), raising=False)


@pytest.fixture
def bare():
    """An environment with no JDK, and no other program either."""
    return {"PATH": "", "JAVA_HOME": "", "ANDROID_NDK_HOME": ""}


@pytest.fixture
def run_add(fake):
    fake.phone.run_programs()
    return lambda: run_etprof("executor-runner", "--device", fake.address, "--model_path", ADD)


def staged(phone):
    files = (path for path in (phone.tmp / "etprof").rglob("*") if path.is_file())
    return {path: (path.stat().st_ino, path.stat().st_ctime_ns) for path in files}


def is_running(*words):
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            given = command.read_bytes().split(b"\0")
            if all(any(each.endswith(word.encode()) for each in given) for word in words):
                return True
    return False


def assert_one_error(result, *words):
    assert_refused(result, *words)
    assert sum(line.startswith("error: ") for line in result.stderr.splitlines()) == 1
    assert result.stderr.splitlines()[-1].startswith("error: ")


def assert_adds(result):
    assert result.returncode == 0, result.stderr
    assert "[2., 2., 2., 2.]" in result.stdout


def test_the_folder_is_flat_small_whole_and_fit_for_16_kb_pages(tmp_path):
    folder = tmp_path / "by hand"
    result = run_etprof("build", "--bundle", folder)
    assert result.returncode == 0 and str(folder) in result.stdout, result.stderr
    assert "./ld-linux-aarch64.so.1 --library-path . ./executor_runner" in result.stderr
    files = [file for file in folder.iterdir() if file.is_file()]
    names = {file.name for file in files}
    assert {"executor_runner", "etprof_job", "ld-linux-aarch64.so.1"} <= names
    licences = {file.name for file in (folder / "licences").iterdir()}
    assert {"etprof-NOTICE", "executorch-LICENSE", "glibc-COPYING.LIB", "gcc-COPYING3"} <= licences
    assert not [name for name in names if "cuda" in name]
    assert sum(file.stat().st_size for file in files) <= 25_000_000
    for name in names:
        with (folder / name).open("rb") as file:
            elf = ELFFile(file)
            assert elf["e_machine"] == "EM_AARCH64" and set(needed_libraries(elf)) <= names
            alignment = min(load["p_align"] for load in elf.iter_segments("PT_LOAD"))
            assert alignment >= TARGETS["arm64-v8a"].largest_page_bytes >= 16384, name


def test_the_bundled_suite_passes_and_a_second_run_pushes_nothing(island, phone, bare, tmp_path):
    suite = ["run-device-tests", "--device", phone.address, "-o", tmp_path / "out"]
    first = island.etprof(*suite, env=bare)
    assert first.returncode == 0, first.stdout + first.stderr
    [summary] = (tmp_path / "out").rglob("summary.json")
    tests = json.loads(summary.read_bytes())["tests"]
    assert [test["outputs_checked"] for test in tests] == [2, 1, 1]
    for test in tests:
        trace = read(summary.with_name(test["trace"]))
        assert dict(trace.capture.labels)["runtime"] == "native"
        assert "DELEGATE_CALL" in trace.strings
    assert any(row["layer"] for row in tests[2]["slowest"])
    assert not phone.packages()

    before = staged(phone)
    model = MODELS / "mixed_xnnpack.pte"
    again = ["profile", model, "--inputs", model.with_suffix(".npz"), "--runs", 2]
    second = island.etprof(*again, "--device", phone.address, "-o", tmp_path / "t", env=bare)
    assert second.returncode == 0 and "pushing" not in second.stderr, second.stderr
    assert len(before) > 15 and before.items() <= staged(phone).items()


def test_a_pretrained_resnet_has_its_layers(island, phone, bare, tmp_path):
    model = os.environ.get("ETPROF_RESNET18") or pytest.skip(
        "set ETPROF_RESNET18 to the resnet18_xnnpack.pte of bench/export_pretrained.py"
    )
    profile = ["profile", model, "--runs", 1, "-o", tmp_path / "t.etdump"]
    result = island.etprof(*profile, "--device", phone.address, env=bare)
    assert result.returncode == 0, result.stderr
    assert "layer4" in result.stdout and "Convolution" in unwrapped(result.stdout)


def test_a_language_model_replies_on_one_core_of_a_warm_phone(island, phone, bare):
    known = json.loads((MODELS / "llama_plain.json").read_bytes())
    core = max(os.sched_getaffinity(0))
    phone.configure(thermal_status=2)
    command = ["llm", MODELS / "llama_plain.pte", "--prompt-ids", known["prompt"], "-n", 16]
    command += ["-r", 1, "--no-profile", "--cores", core, "--cool-down", 0.1, "--format", "json"]
    result = island.etprof(*command, "--device", phone.address, env=bare)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert (found["runtime"], found["results"][0]["tokens"]) == ("native", known["reply"])
    conditions = found["conditions"]
    assert [each["number"] for each in conditions["cores"]] == [core]
    assert (conditions["thermal_after"], conditions["throttled"]) == ("moderate", True)
    assert conditions["waited_s"] > 0


def test_executor_runner_and_clean_up(island, phone, bare, tmp_path):
    model = shutil.copyfile(ADD, tmp_path / f"{AWKWARD_NAMES[2]}.pte")
    command = ["executor-runner", "--device", phone.address, "--model_path", model]
    command += ["--num_executions=3", "--etdump_path", tmp_path / "t.etdump", "--clean-up"]
    assert_adds(island.etprof(*command, env=bare))
    assert read(tmp_path / "t.etdump").runs.sequence.tolist() == [-1, 0, 1, 2]
    assert not list(phone.tmp.iterdir())


def test_a_users_kernel_runs_natively_even_where_the_aar_could_be_built(fake, use_build, tmp_path):
    use_build()
    fake.phone.run_programs()
    compiler = CrossCompiler(TARGETS["arm64-v8a"]).program("g++")
    library = build_kernel(tmp_path, compiler, executorch.sdk("aarch64"))
    model, options = write_model(tmp_path), ["--device", fake.address, "--library", library]
    profiled = run_etprof("profile", model, "--runs", 1, "-o", tmp_path / "t", *options)
    assert "mine::mix" in profiled.stdout, profiled.stderr
    run = ["executor-runner", "--model_path", model, *options]
    assert "[11., 11., 11., 11.]" in run_etprof(*run).stdout
    assert_one_error(run_etprof(*run, "--runtime", "java"), "cannot load a --library")


def test_ctrl_c_ends_the_program_on_the_phone(island, phone):
    runs = f"--num_executions={4_000_000_000 + os.getpid()}"
    command = ["-m", "etprof", "executor-runner", "--device", phone.address, "--model_path", ADD]
    with island.start_python(
        *command, runs, stderr=subprocess.DEVNULL, preexec_fn=heed_ctrl_c
    ) as harness:
        while not is_running("/executor_runner", runs):
            assert harness.poll() is None
            time.sleep(0.05)
        harness.send_signal(signal.SIGINT)
    deadline = time.monotonic() + 60
    while is_running("/executor_runner", runs):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not list((phone.tmp / "etprof" / "runs").iterdir())


def test_an_x86_64_emulator_gets_its_own_bundle(fake, tmp_path):
    fake.phone.run_programs("x86_64")
    fake.phone.set_properties({"ro.product.cpu.abilist": "x86_64,arm64-v8a"})
    result = run_etprof("run-device-tests", "--device", fake.address, "-o", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert list(fake.phone.tmp.rglob("ld-linux-x86-64.so.2"))


def test_after_a_cut_push_or_a_full_disk_only_the_rest_is_pushed(fake, run_add, bundle):
    fake.services.cut_push_after = 3 << 20
    assert_one_error(run_add(), fake.address, "connection was lost", "run the command again")
    fake.services.free_bytes = 3 << 20
    assert_one_error(run_add(), fake.address, "No space left", "free space")
    fake.services.free_bytes = 1 << 40
    assert_adds(run_add())
    assert len(fake.services.pushed) == len([*bundle.files(), ADD])


def test_a_connection_that_is_lost_during_a_run(fake, run_add):
    fake.services.cut_output_of = "--model_path"
    assert_one_error(run_add(), fake.address, "connection was lost")
    assert not list((fake.phone.tmp / "etprof" / "runs").iterdir())
    assert_adds(run_add())


def test_a_file_that_was_damaged_on_the_phone_is_replaced(fake, run_add):
    assert_adds(run_add())
    next(fake.phone.tmp.rglob("libc.so.6")).write_text("damaged")
    fake.services.pushed.clear()
    fake.services.corrupts_pushes = True
    assert_one_error(run_add(), "libc.so.6 has another hash")
    fake.services.corrupts_pushes = False
    assert_adds(run_add())
    assert len(fake.services.pushed) == 2


@pytest.mark.parametrize("runtime", [[], ["--runtime", "java"], ["--runtime", "native"]])
def test_a_32_bit_phone_is_refused(fake, runtime, tmp_path):
    fake.phone.set_properties({"ro.product.cpu.abilist": "armeabi-v7a,armeabi"})
    result = run_etprof("profile", ADD, "--device", fake.address, "-o", tmp_path / "t", *runtime)
    assert_one_error(result, "runs only armeabi-v7a, armeabi", "64-bit")
    assert len(result.stderr.splitlines()) == 1 and not fake.services.pushed


def test_a_folder_that_does_not_run_is_explained_before_any_job(device, fake):
    for script, cause in [
        ('echo "env: exec $2: Permission denied" >&2; exit 126', "not let its adb shell run"),
        ("echo 'FATAL: kernel too old' >&2; exit 127", "older than Linux 3.7"),
        ("ulimit -c 0; kill -ILL $$", "lacks an instruction"),
        ("echo strange; exit 3", "it ended with exit code 3: strange"),
    ]:
        fake.phone.replace_command("env", script)
        with pytest.raises(EtprofError, match=f"does not start: .*{cause}.*--runtime java"):
            device.prepare()
    fake.phone.run_programs()
    device.prepare()


def test_a_job_that_dies_or_hangs(device, fake, tmp_path):
    fake.phone.replace_command("env", "true")
    device.prepare()
    fake.phone.replace_command("env", "echo last words; ulimit -c 0; kill -SEGV $$")
    with pytest.raises(JobError, match=r"(?s)died with signal 11.*last words"):
        device.run_job("", tmp_path, 60)
    fake.phone.replace_command("env", "sleep 60")
    with pytest.raises(JobError, match=r"stopped after 0\.2 s"):
        device.run_job("", tmp_path, 0.2)
