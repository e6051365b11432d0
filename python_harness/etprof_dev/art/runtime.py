"""Android 10's ART for x86-64 Linux, over glibc and with no JIT.

Debian ships the runtime's library. The rest is built from its source packages: the launcher, the
native half of the class library, and the boot classes.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile
from zlib import crc32

from etprof._build.toolchain.java import jdk_home
from etprof._build.toolchain.process import run_tool
from etprof._build.toolchain.store import provide
from etprof_dev.art.downloads import FILES, fetch_jars, unpack_debian

_DEBIAN_LIBRARIES = "root/usr/lib/x86_64-linux-gnu/android"
_QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
_NOT_IN_THE_BOOT_CLASSES = re.compile(
    "ojluni/annotations|Java9LanguageFeatures|src/lambda/.*/(CallSite|Method|LambdaConv)"
)
Arguments = Sequence[str | Path]


@dataclass(frozen=True)
class Art:
    folder: Path

    @property
    def boot_classes(self) -> Path:
        """As class files, to compile against."""
        return self.folder / "boot.jar"

    def jar(self, name: str) -> Path:
        return next((self.folder / "jars").glob(f"{name}-*.jar"))

    def dex(self, tool: str, arguments: Arguments) -> None:
        """`tool` is D8, or R8 to shrink as well."""
        java: Arguments = [jdk_home() / "bin" / "java", *_QUICK_START, "-Xmx3g"]
        main: Arguments = ["-cp", self.jar("r8"), f"com.android.tools.r8.{tool}"]
        run_tool(f"Running {tool}", [*java, *main, *arguments])

    def run(self, arguments: Arguments, cwd: Path) -> "subprocess.CompletedProcess[str]":
        folder, libraries = self.folder, self.folder / _DEBIAN_LIBRARIES
        roots = ("ANDROID_ROOT", "ANDROID_RUNTIME_ROOT", "ANDROID_TZDATA_ROOT")
        environment = {
            **dict.fromkeys(roots, str(folder / "system")),
            "ANDROID_DATA": str(cwd),
            "ANDROID_LOG_TAGS": "*:w",
            "LD_LIBRARY_PATH": f"{folder / 'lib'}:{libraries}",
            # ART looks this library up by just this name.
            "LD_PRELOAD": str(libraries / "libnativehelper.so"),
        }
        command: list[str | Path] = [folder / "lib" / "dalvikvm", "-XXlib:libart.so.0"]
        command += [f"-Xbootclasspath:{folder / 'boot.dex.jar'}", f"-Ximage:{cwd / 'none.art'}"]
        command += ["-Xnoimage-dex2oat", "-Xusejit:false", "-Xcheck:jni", *arguments]
        return subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, errors="replace", timeout=1200
        )


def art() -> Art:
    """Builds it on first use, and again when a file that it is made from changes."""
    files = [Path(__file__), *FILES.glob("*.sha256"), *FILES.glob("include/**/*.h")]
    files += FILES.glob("boot/**/*.java")
    state = crc32(b"".join(file.read_bytes() for file in sorted(files)))
    return Art(provide(f"art-10-{state:08x}", _build))


def javac(sources: Arguments, output: Path, options: Arguments) -> None:
    flags = [*(f"-J{flag}" for flag in _QUICK_START), "-proc:none", "-encoding", "UTF-8"]
    command: Arguments = [jdk_home() / "bin" / "javac", *flags, "-d", output]
    run_tool("Compiling Java", [*command, *options, *sources])


def _build(folder: Path) -> None:
    unpack_debian(folder)
    fetch_jars(folder / "jars")
    with ThreadPoolExecutor(1) as pool:
        classes = pool.submit(_build_classes, Art(folder))
        _build_libraries(folder)
        classes.result()


def _build_classes(art: Art) -> None:
    folder, libcore = art.folder, art.folder / "libcore"
    classes, data = folder / "classes", folder / "data"
    _extract(art.jar("android-all"), r"android/icu/.*\.class", classes)
    _extract(art.jar("bcprov"), r".*/(util|digests|provider/digest|crypto)/[^/]*\.class", classes)
    listed = "".join(file.read_text() for file in libcore.glob("*openjdk_java_files.bp"))
    names = set(re.findall(r'"([^"*]+\.java)"', listed))
    sources = [libcore / name for name in names if not _NOT_IN_THE_BOOT_CLASSES.search(name)]
    options: Arguments = ["-nowarn", "-source", "8", "-target", "8", "-bootclasspath", classes]
    javac([*sources, *FILES.glob("boot/**/*.java")], classes, options)
    for compile_time_only in ("LambdaMetafactory", "SerializedLambda"):
        (classes / f"java/lang/invoke/{compile_time_only}.class").unlink()
    with ZipFile(art.boot_classes, "w") as jar:
        _add_tree(jar, classes)
    dexed = folder / "boot.dex.jar"
    art.dex(
        "D8", ["--min-api", "29", "--android-platform-build", "--output", dexed, art.boot_classes]
    )

    _extract(art.jar("android-all"), "android/icu/ICUConfig.properties", data)
    _extract(art.jar("icu4j"), "com/ibm/icu/impl/data/icudt63b/.*", folder)
    (folder / "com/ibm/icu/impl").rename(data / "android/icu/impl")
    _extract(art.jar("android-all"), "usr/share/zoneinfo/.*", folder / "system")
    (folder / "system/etc").mkdir()
    (folder / "system/etc/tz").symlink_to("../usr/share/zoneinfo")
    providers = libcore / "luni/src/main/java/java/security/security.properties"
    _replace(providers, r"(?m)^security\.provider\.[2-9].*", "")
    _replace(providers, r"(?m)^(security\.provider\.1)=.*", r"\1=standin.SmallProvider")
    with ZipFile(dexed, "a") as jar:
        for tree in (data, libcore / "ojluni/src/main/resources", libcore / "luni/src/main/java"):
            _add_tree(jar, tree)
    junit: Arguments = ["--lib", art.boot_classes, art.jar("junit")]
    art.dex("D8", ["--min-api", "29", "--output", folder / "junit.dex.jar", *junit])


def _build_libraries(folder: Path) -> None:
    runtime, luni = folder / "art", folder / "libcore/luni/src/main/native"
    ojluni = folder / "libcore/ojluni/src/main/native"
    for patch in (runtime / "debian/patches/series").read_text().split():
        run_tool("Patching ART", ["patch", "-sp1", "-d", runtime, "-i", f"debian/patches/{patch}"])
    # StrictMath uses glibc's functions, and ICU the data of the system's library.
    functions = set(re.findall(r"ieee_(\w+)", (ojluni / "StrictMath.c").read_text()))
    (folder / "external/fdlibm").mkdir(parents=True)
    defines = "".join(f"#define ieee_{name} {name}\n" for name in functions)
    (folder / "external/fdlibm/fdlibm.h").write_text(f"#include <math.h>\n{defines}")
    register = 'jniRegisterNativeMethods(env, "libcore/icu/ICU", gMethods, NELEM(gMethods));'
    _replace(luni / "libcore_icu_ICU.cpp", r"sIcuRegistration\.reset\(new .*", register)

    makefile = (runtime / "debian/libart.mk").read_text().replace("${CPU}", "x86_64")
    vm_flags = re.findall(r"-D\S+", makefile.partition("\nCPPFLAGS +=")[2].partition("\n\n")[0])
    vm_flags += [f"-I{runtime / path}" for path in re.findall(r" -I([^/]\S*)", makefile)]
    vm_flags += ["-DNDEBUG", "-fno-rtti", "-include", "math.h"]
    core = [*luni.glob("*.cpp"), *folder.glob("libcore/dalvik/src/main/native/*.cpp")]
    listed = set(re.findall(r"\w+\.c(?:pp)?", (ojluni / "Android.bp").read_text()))
    common = "-shared -Wl,-Bsymbolic -lbase -llog -lnativehelper -lcrypto -licuuc -lz"
    for name, sources, flags, libraries in (
        ("libopenjdkjvm.so", [runtime / "openjdkjvm/OpenjdkJvm.cc"], vm_flags, f"{common} -lart"),
        ("libjavacore.so", core, [], f"{common} -lexpat -licui18n -lziparchive"),
        ("libopenjdk.so", [ojluni / n for n in listed], [], f"{common} -ljavacore -lopenjdkjvm"),
        ("dalvikvm", [runtime / "dalvikvm/dalvikvm.cc"], [], "-lsigchain -lnativehelper -llog"),
    ):
        objects = [_compile(folder, source, flags) for source in sources]
        (folder / "lib").mkdir(exist_ok=True)
        link = ["clang++-19", "-fuse-ld=lld", "-Wl,--allow-shlib-undefined", *libraries.split()]
        link += [f"-L{folder / 'lib'}", f"-L{folder / _DEBIAN_LIBRARIES}"]
        run_tool(f"Linking {name}", [*link, *objects, "-o", folder / "lib" / name])


def _compile(folder: Path, source: Path, flags: Sequence[str]) -> Path:
    """This code is from 2019, so today's compiler needs to be lenient with it."""
    if source.suffix == ".c":
        command = ["clang-19", "-std=gnu99", "-Wno-implicit-function-declaration"]
        command += ["-Wno-int-conversion", "-Wno-incompatible-function-pointer-types"]
    else:
        command = ["clang++-19", "-std=gnu++17", "-Wno-invalid-partial-specialization"]
        headers = ("cstring", "functional", "limits", "memory", "optional")
        command += ["-Wno-narrowing", *(f"--include={header}" for header in headers)]
    debian, libcore = folder / "root/usr/include/android", folder / "libcore"
    includes = [debian, debian / "nativehelper", FILES / "include", libcore / "ojluni"]
    command += [f"-I{path}" for path in (*includes, libcore / "luni/src/main/native")]
    command += ["-w", "-fPIC", "-D_GNU_SOURCE", "-D_LARGEFILE64_SOURCE", "-DLINUX", *flags]
    command += ["-DU_USING_ICU_NAMESPACE=0", "-DU_DEFINE_FALSE_AND_TRUE=1"]
    compiled = source.with_suffix(".o")
    run_tool(f"Compiling {source.name}", [*command, "-c", source, "-o", compiled])
    return compiled


def _extract(jar: Path, pattern: str, folder: Path) -> None:
    with ZipFile(jar) as archive:
        archive.extractall(folder, [n for n in archive.namelist() if re.fullmatch(pattern, n)])


def _add_tree(jar: ZipFile, tree: Path) -> None:
    for file in tree.rglob("*"):
        if file.is_file() and file.suffix not in (".java", ".html"):
            jar.write(file, os.path.relpath(file, tree))


def _replace(file: Path, pattern: str, replacement: str) -> None:
    file.write_text(re.sub(pattern, replacement, file.read_text()))
