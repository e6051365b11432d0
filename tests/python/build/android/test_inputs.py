"""What the build says about a missing or wrong NDK, ExecuTorch prefix or option."""

import pytest

from etprof import EtprofError
from etprof._base.files import write_atomically
from etprof._build.android import AndroidOptions, build_android, find_missing
from etprof._build.android_sdk import default_ndk, sdk_properties
from etprof._build.toolchain import executorch
from support.android_tools import make_archive, make_ndk, make_prefix


@pytest.fixture
def ndk(tmp_path):
    return make_ndk(tmp_path / "the ndk")


def refusal(**options):
    with pytest.raises(EtprofError) as error:
        build_android(AndroidOptions(**options))
    return str(error.value)


def only_fault(ndk, prefix, abi="arm64-v8a"):
    _, fault = refusal(ndk=ndk, prefixes={abi: prefix}).splitlines()
    assert str(prefix) in fault
    return fault


def test_all_that_is_absent_is_named_with_its_variable():
    ndk, prefix = find_missing()
    assert "ANDROID_NDK_HOME" in ndk
    assert "ETPROF_EXECUTORCH_ARM64_V8A" in prefix


def test_a_release_is_refused_without_native_code(ndk, tmp_path):
    message = refusal(ndk=ndk, release=True, publish=tmp_path / "repository")
    assert "ETPROF_EXECUTORCH_ARM64_V8A" in message
    assert "ANDROID_NDK_HOME" not in message
    assert not (tmp_path / "repository").exists()


def test_the_environment_gives_what_the_options_do_not(ndk, tmp_path, monkeypatch):
    monkeypatch.setenv("ANDROID_NDK_HOME", "")
    monkeypatch.setenv("ANDROID_NDK", f"{ndk}/")
    monkeypatch.setenv("ETPROF_EXECUTORCH_X86_64", str(tmp_path / "gone"))
    [fault] = find_missing()
    assert "gone: the ExecuTorch prefix for x86_64 is not a folder" in fault
    prefix = make_prefix(tmp_path / "prefix", "x86_64")
    assert find_missing(AndroidOptions(prefixes={"x86_64": prefix})) == ()


@pytest.mark.parametrize(
    ("part", "option"),
    [
        ("tracer", "-DEXECUTORCH_ENABLE_EVENT_TRACER=ON"),
        ("verification", "-DEXECUTORCH_ENABLE_PROGRAM_VERIFICATION=ON"),
        ("logging", "-DEXECUTORCH_ENABLE_LOGGING=ON"),
        ("extension_flat_tensor", "-DEXECUTORCH_BUILD_EXTENSION_FLAT_TENSOR=ON"),
    ],
)
def test_a_prefix_that_lacks_a_part_is_refused_with_the_option(ndk, tmp_path, part, option):
    assert option in only_fault(ndk, make_prefix(tmp_path / "prefix", without=[part]))


def test_a_prefix_for_another_target_is_refused(ndk, tmp_path):
    prefix = make_prefix(tmp_path / "prefix")
    assert "-DANDROID_ABI=x86_64" in only_fault(ndk, prefix, "x86_64")
    core = prefix / "lib" / "libexecutorch_core.a"
    make_archive('__asm__(".ident \\"GCC: (Debian) 12\\"");', core.with_name("gcc.a"), "arm64-v8a")
    core.write_bytes(core.read_bytes() + core.with_name("gcc.a").read_bytes()[8:])
    assert "built by GCC" in only_fault(ndk, prefix)
    core.write_bytes(b"")
    assert "no ELF code" in refusal(ndk=ndk, prefixes={"arm64-v8a": prefix})


def test_a_debug_prefix_is_refused(ndk, tmp_path):
    prefix = make_prefix(tmp_path / "prefix")
    (prefix / "lib/cmake/ExecuTorch/ExecuTorchTargets-debug.cmake").touch()
    assert "-DCMAKE_BUILD_TYPE=Release" in only_fault(ndk, prefix)


def test_other_folders_are_told_from_a_prefix(ndk, tmp_path):
    assert "desktop wheel" in only_fault(ndk, executorch.sdk())
    assert "CMAKE_INSTALL_PREFIX" in only_fault(ndk, tmp_path)


def test_headers_of_another_release_are_not_mixed_with_the_wheels(ndk, tmp_path):
    def faults(prefix):
        return find_missing(AndroidOptions(ndk, {"arm64-v8a": prefix}))  # as `doctor` asks

    release = executorch.VERSION.rpartition(".")[0]
    assert not faults(make_prefix(tmp_path / "patched", version=f"{release}.9"))
    older = make_prefix(tmp_path / "older", version="1.4.0")
    [fault] = faults(older)
    assert "is of ExecuTorch 1.4 and lacks" in fault and f"v{executorch.VERSION}" in fault
    (older / "include/executorch/runtime/core/version.h").unlink()
    assert "no stated version" in only_fault(ndk, older)
    write_atomically(older / "include/executorch/extension/flat_tensor/flat_tensor_data_map.h", "")
    assert not faults(older)


def test_a_wrong_ndk_is_refused(tmp_path):
    assert "not an Android NDK" in refusal(ndk=tmp_path)
    assert "r21 is too old" in refusal(ndk=make_ndk(tmp_path / "old", "21.4.7075529"))


def test_wrong_options_are_refused(tmp_path):
    assert "Use arm64-v8a or x86_64" in refusal(prefixes={"armeabi-v7a": tmp_path})
    assert "Use 23 or more" in refusal(min_sdk=21)
    (tmp_path / "file").touch()
    assert "cannot publish there" in refusal(publish=tmp_path / "file")


@pytest.mark.parametrize("level", ["22", "android-26", "-1"])
def test_a_wrong_api_level_in_the_environment_is_named(monkeypatch, level):
    monkeypatch.setenv("ETPROF_MIN_SDK", level)
    assert f"ETPROF_MIN_SDK={level}: " in refusal()
    assert "minSdk 21: " in refusal(min_sdk=21)


def test_the_newest_complete_parts_of_the_sdk_are_chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("ANDROID_HOME", str(tmp_path))
    tools = ("aapt2", "lib/d8.jar", "lib/apksigner.jar")
    files = [f"build-tools/{v}/{tool}" for v in ("9.0.0", "34.0.0", "35.0.1") for tool in tools]
    files += ["build-tools/36.0.0/aapt2", "platforms/android-36/package.xml"]
    files += [f"platforms/android-{level}/android.jar" for level in (9, 34, "Baklava")]
    files += [f"ndk/{version}/source.properties" for version in ("27.3.1", "27.10.1", "21.4.7")]
    for file in files:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    assert sdk_properties() == {
        "buildTools": tmp_path / "build-tools/35.0.1",
        "androidJar": tmp_path / "platforms/android-34/android.jar",
    }
    assert default_ndk() == tmp_path / "ndk/27.10.1"
