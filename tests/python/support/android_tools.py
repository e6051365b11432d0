"""Stand-ins for what the Android build takes from outside, made of packages and tiny programs."""

import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from etprof._base.files import write_atomically
from etprof._build.gradle import gradle_environment, run_gradle
from etprof._build.toolchain import executorch
from etprof._build.toolchain.java import gradle, jdk_home
from etprof._build.toolchain.process import run_tool
from support.debian import debian_packages
from support.tools import missing, need_program

TARGETS = {"arm64-v8a": "aarch64-linux-android23", "x86_64": "x86_64-linux-android23"}

#: What the NDK's start-up code adds to everything that it links.
ANDROID_NOTE = r"""
__asm__(".pushsection .note.android.ident,\"a\",%note\n.balign 4\n.long 8, 4, 1\n"
        ".asciz \"Android\"\n.long API\n.popsection");
"""

#: Text that ExecuTorch's core library holds when it is built with the right options.
CORE_TEXTS = {
    "tracer": "OPERATOR_CALL",
    "logging": "Program identifier '%.4s' != expected '%.4s'",
    "verification": "Verification failed; data may be truncated or corrupt",
}

PREFIX_LIBRARIES = (
    "custom_ops",
    "executorch",
    "extension_flat_tensor",
    "extension_threadpool",
    "optimized_native_cpu_ops_lib",
    "portable_ops_lib",
    "xnnpack_backend",
)

# As in a real prefix: most registering libraries, but not all, ask to be linked whole, with an
# option that does not quote the path; and their compiler flags are public.
PREFIX_CONFIG = """
set(root "${CMAKE_CURRENT_LIST_DIR}/../../..")
set(EXECUTORCH_INCLUDE_DIRS "${root}/include"
                            "${root}/include/executorch/runtime/core/portable_type/c10")
foreach(name executorch_core LIBRARIES)
  add_library(${name} STATIC IMPORTED)
  set_property(TARGET ${name} PROPERTY IMPORTED_LOCATION "${root}/lib/lib${name}.a")
endforeach()
foreach(name executorch optimized_native_cpu_ops_lib portable_ops_lib xnnpack_backend)
  target_link_options(${name} INTERFACE
    "SHELL:LINKER:--whole-archive $<TARGET_FILE:${name}> LINKER:--no-whole-archive")
endforeach()
target_link_libraries(executorch INTERFACE $<LINK_ONLY:executorch_core>)
target_link_libraries(custom_ops INTERFACE xnnpack_backend executorch_core)
target_compile_options(custom_ops INTERFACE --a-flag-for-the-kernels-alone)
""".replace("LIBRARIES)", " ".join(PREFIX_LIBRARIES) + ")")


def llvm(program):
    return shutil.which(f"{program}-19") or shutil.which(program) or missing(f"no {program}")


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def verify_signature(apk):
    """apksigner is a script that looks for `java`, which the user may not have on PATH."""
    env = {**os.environ, "PATH": f"{jdk_home() / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    return output_of(need_program("apksigner"), "verify", "-v", apk, env=env)


def jdk_output_of(tool, *arguments):
    """These runs are too short for the optimising JIT to pay for itself."""
    return output_of(jdk_home() / "bin" / tool, "-J-XX:TieredStopAtLevel=1", *arguments)


def compile_c(source, output, *flags, abi="arm64-v8a"):
    command = [llvm("clang"), f"--target={TARGETS[abi]}", "-fPIC", "-o", output, *flags]
    output_of(*command, "-xc", "-", input=source)
    return output


def link_library(source, output, *flags, abi="arm64-v8a"):
    linking = ["-shared", "-nostdlib", f"--ld-path={llvm('ld.lld')}"]
    return compile_c(source, output, *linking, *flags, abi=abi)


def make_archive(source, archive, abi):
    member = compile_c(source, archive.with_suffix(".o"), "-c", abi=abi)
    archive.unlink(missing_ok=True)
    output_of("ar", "rcs", archive, member)
    member.unlink()


def make_prefix(folder, abi="arm64-v8a", without=(), version=executorch.VERSION):
    """The layout of an ExecuTorch install prefix. Each library only registers its own name."""
    package = folder / "lib" / "cmake" / "ExecuTorch"
    package.mkdir(parents=True)
    (package / "ExecuTorchTargets-release.cmake").touch()
    header = folder / "include/executorch/runtime/core/version.h"
    write_atomically(header, f'#define ET_VERSION "{version}"\n')
    texts = {name: text for name, text in CORE_TEXTS.items() if name not in without}
    core = "".join(f'const char core_{name}[] = "{text}";' for name, text in texts.items())
    make_archive(core, folder / "lib" / "libexecutorch_core.a", abi)
    (package / "executorch-config.cmake").write_text(PREFIX_CONFIG)
    for name in (name for name in PREFIX_LIBRARIES if name not in without):
        source = f"""
            extern const char core_tracer[];
            const char* volatile seen_{name};
            __attribute__((constructor)) static void start(void) {{
              seen_{name} = core_tracer;
              seen_{name} = "registered {name}";
            }}"""
        make_archive(source, folder / "lib" / f"lib{name}.a", abi)
    return folder


def make_ndk(folder, revision="28.2.13676358", toolchain=""):
    """The layout of an NDK, with the given text as its CMake toolchain file."""
    programs = folder / "toolchains/llvm/prebuilt/linux-x86_64/bin"
    programs.mkdir(parents=True)
    (programs / "llvm-strip").touch()
    (folder / "source.properties").write_text(
        f"Pkg.Desc = Android NDK\nPkg.Revision = {revision}\n"
    )
    (folder / "build/cmake").mkdir(parents=True)
    (folder / "build/cmake/android.toolchain.cmake").write_text(toolchain)
    return folder


def platform_23():
    """Android 6.0's real SDK platform, as Debian builds it."""
    packages = ["android-sdk-platform-23", "libandroid-23-java"]
    root = debian_packages("android-platform-23", "bullseye", packages)
    return root / "usr/lib/android-sdk/platforms/android-23"


def entries(archive):
    """The files of a zip archive, which is a path or a file, by name."""
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist() if not name.endswith("/")}


def gradle_command(project, *arguments):
    return [gradle(), "--console=plain", "--project-dir", project, *arguments]


def run_gradle_in(project, *arguments, env=None):
    """Run Gradle on a project other than this checkout. Raises EtprofError if it fails."""
    command = gradle_command(project, *arguments)
    return run_tool("Gradle", command, env={**gradle_environment(), **(env or {})})


def class_path(project, files):
    """Build the Gradle expression `files` of one of our modules, and return it as a class path."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "print.gradle"
        script.write_text(f"""
            gradle.projectsEvaluated {{
                rootProject.project('{project}').with {{
                    def wanted = {files}
                    tasks.register('printPath') {{
                        dependsOn wanted
                        doLast {{ println "path $wanted.asPath" }}
                    }}
                }}
            }}""")
        printed = run_gradle(["--init-script", str(script), f"{project}:printPath"])
    return re.search(r"^path (.*)", printed, re.MULTILINE)[1]
