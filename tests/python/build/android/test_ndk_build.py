"""The native Android build, from CMake to the APK, with stand-ins for what is not to be had.

Clang compiles our real C++ for Android, with libc++ and Android's jni.h and log.h, but with glibc's
headers for bionic's. It links with no C library and no ExecuTorch, so the result has the right
shape and cannot run. It stays in a copy of the sources, where nobody can take it for a real build.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile

from etprof._base.project import VERSION, cache_dir
from etprof._build.toolchain import executorch
from support.android_tools import (
    ANDROID_NOTE,
    TARGETS,
    class_path,
    compile_c,
    entries,
    link_library,
    llvm,
    make_ndk,
    make_prefix,
    output_of,
    platform_23,
    verify_signature,
)
from support.checkout import copy_checkout
from support.debian import debian_packages
from support.tools import missing, need_program

PATCHED_VERSION = f"{executorch.VERSION.rpartition('.')[0]}.77"
GLIBC = Path("/usr/aarch64-linux-gnu/include")
ANDROID_HEADERS = {
    "jni.h": Path("/usr/include/android/nativehelper/jni.h"),
    "android/log.h": Path("/usr/include/android/android/log.h"),
}

TOOLCHAIN = """
if(NOT "${{ANDROID_ABI}} ${{ANDROID_PLATFORM}} ${{ANDROID_STL}}" STREQUAL
       "arm64-v8a android-26 c++_static")
  message(FATAL_ERROR "The NDK got other arguments than expected")
endif()
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ANDROID_ABI ANDROID_PLATFORM ANDROID_STL)
# As in the NDK's own file. Version 1 turns off CMake's search for an NDK.
set(CMAKE_SYSTEM_NAME Android)
set(CMAKE_SYSTEM_VERSION 1)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(ANDROID TRUE)
list(APPEND CMAKE_FIND_ROOT_PATH "{ndk}")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

set(CMAKE_CXX_COMPILER "{clang}")
set(CMAKE_CXX_COMPILER_TARGET {target})
set(CMAKE_CXX_FLAGS_INIT "-fPIC -nostdlibinc {includes}")
set(CMAKE_CXX_FLAGS_RELEASE "-O0 -Werror -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES" CACHE STRING "")
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-nostdlib --ld-path={linker} -L{ndk} {ndk}/start.o -lc \
  -Wl,-z,undefs -Wl,--unresolved-symbols=ignore-all")
"""

BUILD = """
import json
from etprof._build.android import AndroidOptions, build_android
build = build_android(AndroidOptions(release=True))
print(json.dumps(vars(build), default=str))
"""


def stand_in_ndk(folder):
    if not GLIBC.is_dir():
        missing("needs the headers of g++-aarch64-linux-gnu")
    libcxx = debian_packages("libcxx-19", "bookworm", ["libc++-19-dev", "libc++abi-19-dev"])
    includes = [folder / "include", libcxx / "usr/lib/llvm-19/include/c++/v1", GLIBC]
    toolchain = TOOLCHAIN.format(
        ndk=folder,
        clang=llvm("clang++"),
        linker=llvm("ld.lld"),
        target=TARGETS["arm64-v8a"],
        includes=" ".join(f"-isystem {include}" for include in includes),
    )
    make_ndk(folder, toolchain=toolchain)
    for name, header in ANDROID_HEADERS.items():
        if not header.exists():
            missing("needs android-libnativehelper-dev and android-liblog-dev")
        (folder / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(header, folder / "include" / name)
    for name in ("android/api-level.h", "xlocale.h"):  # libc++ includes them, but needs nothing
        (folder / "include" / name).touch()
    start = '__attribute__((visibility("hidden"))) void* __dso_handle;'
    compile_c(ANDROID_NOTE.replace("API", "23") + start, folder / "start.o", "-c")
    for name in ("libc.so", "libdl.so", "liblog.so", "libm.so"):
        link_library("", folder / name, f"-Wl,-soname,{name}")
    [strip] = folder.rglob("llvm-strip")
    strip.unlink()
    strip.symlink_to(need_program("aarch64-linux-gnu-strip"))
    return folder


def sdk_from_debian(folder):
    """An SDK's layout with real tools, older than those on Maven, but for the dexer."""
    tools = folder / "build-tools/34.0.0"
    (tools / "lib").mkdir(parents=True)
    (tools / "aapt2").symlink_to(need_program("aapt2"))
    need_program("apksigner")
    (tools / "lib/apksigner.jar").symlink_to("/usr/share/java/apksig.jar")
    (tools / "lib/d8.jar").symlink_to(class_path(":testapp", "configurations.d8"))
    (folder / "platforms").mkdir()
    (folder / "platforms/android-23").symlink_to(platform_23())
    stand_in_ndk(folder / "ndk/28.2.13676358")
    return folder


def test_an_sdk_with_an_ndk_and_a_prefix_give_a_release(tmp_path):
    sources = copy_checkout(tmp_path / "the sources")
    prefix = make_prefix(tmp_path / "the prefix", version=PATCHED_VERSION)
    for installed in ("core", "executor", "kernel", "platform"):  # the least that a prefix has
        headers = f"include/executorch/runtime/{installed}"
        shutil.copytree(executorch.sdk() / headers, prefix / headers, dirs_exist_ok=True)
    with (prefix / "include/executorch/runtime/executor/method.h").open("a") as header:
        header.write("// A comment that the wheel's copy lacks.\n")
    environment = {
        **os.environ,
        "PYTHONPATH": str(sources / "python_harness"),
        "ETPROF_CACHE": str(cache_dir()),
        "ANDROID_HOME": str(sdk_from_debian(tmp_path / "sdk")),
        "ETPROF_EXECUTORCH_ARM64_V8A": str(prefix),
        "ETPROF_MIN_SDK": "26",
    }
    build = json.loads(output_of(sys.executable, "-c", BUILD, env=environment, cwd=tmp_path))

    assert (build["abis"], build["missing"]) == (["arm64-v8a"], [])
    assert Path(build["aar"]).name == f"etprof-android-{VERSION}.aar"
    aar, apk = entries(build["aar"]), entries(build["apk"])
    assert [name for name in aar if "/" in name] == ["jni/arm64-v8a/libetprof.so"]
    assert b'minSdkVersion="26"' in aar["AndroidManifest.xml"]
    library = aar["jni/arm64-v8a/libetprof.so"]
    assert apk["lib/arm64-v8a/libetprof.so"] == library
    assert "assets/etprof-java-only" not in apk
    assert b".symtab" not in library
    assert f"{PATCHED_VERSION}\0".encode() in library, "executorch_version is the prefix's"

    runner = Path(build["executor_runners"]["arm64-v8a"])
    assert os.access(runner, os.X_OK)
    with runner.open("rb") as file:
        assert ELFFile(file)["e_machine"] == "EM_AARCH64"
    # Nothing refers to these, so only whole-archive linking keeps them.
    for code in (library, runner.read_bytes()):
        assert set(re.findall(rb"registered (\w+)\0", code)) == {
            b"custom_ops",
            b"executorch",
            b"optimized_native_cpu_ops_lib",
            b"xnnpack_backend",
        }

    verify_signature(build["apk"])
    output_of(need_program("zipalign"), "-c", "4", build["apk"])
    assert "native-code: 'arm64-v8a'" in output_of("aapt", "dump", "badging", build["apk"])
