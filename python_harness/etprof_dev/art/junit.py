"""Each AAR is shrunk with its tests, as with an app, and then the tests run on ART."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from etprof._base.console import note
from etprof._base.project import SOURCES
from etprof._build.gradle import gradle_dir, run_gradle
from etprof._build.native import build_native
from etprof._build.toolchain.java import jdk_home
from etprof._build.toolchain.process import run_tool
from etprof_dev.art.downloads import APT_SOURCES, FILES
from etprof_dev.art.runtime import Arguments, Art, art, javac

_MODULES = {"library": "etprof-android", "monitor": "etprof-monitor"}
_HEADERS = ("unicode/ucnv.h", "expat.h", "zlib.h")


def test_on_art() -> bool:
    tools = all(map(shutil.which, ("clang++-19", "ld.lld-19", "patch")))
    headers = all(Path("/usr/include", header).exists() for header in _HEADERS)
    if not (tools and headers and APT_SOURCES.exists() and os.uname().machine == "x86_64"):
        note("ART did not run: it needs Debian 12 on x86-64, with the packages in .ci/run.")
        return os.environ.get("CI") != "true"
    runtime, native = art(), build_native() / "classpath" / "etprof-native"
    run_gradle([f":{module}:{task}" for module in _MODULES for task in ("aar", "testClasses")])
    with TemporaryDirectory(prefix="etprof-art-") as temporary:
        scratch = Path(temporary)
        stand_ins = _build_stand_ins(runtime, scratch)
        results = [_rejects_the_control(runtime, stand_ins, scratch)]
        for module in _MODULES:
            (folder := scratch / module).mkdir()
            app, tests = _shrink(runtime, module, scratch / "stand-ins", folder)
            properties = {
                "etprof.root": SOURCES,
                "etprof.models": SOURCES / "tests" / "models",
                "etprof.leftOut": FILES / "left-out.txt",
                "java.io.tmpdir": folder,
                "java.library.path": native,
            }
            classpath = f"{app}:{stand_ins}:{runtime.folder / 'junit.dex.jar'}"
            options = ["-Xmx256m", *(f"-D{name}={value}" for name, value in properties.items())]
            result = runtime.run([*options, "-cp", classpath, "standin.RunTests", *tests], folder)
            print(f"{module}-on-ART: {result.stdout.strip()}")
            if result.returncode != 0:
                print(result.stderr[-3000:], file=sys.stderr)
            results.append(result.returncode == 0)
    return all(results)


def _build_stand_ins(runtime: Art, scratch: Path) -> Path:
    classes, dexed = scratch / "stand-ins", scratch / "stand-ins.jar"
    options: Arguments = ["-source", "8", "-target", "8", "-bootclasspath", runtime.boot_classes]
    javac([*FILES.glob("app/**/*.java")], classes, [*options, "-cp", runtime.jar("junit")])
    runtime.dex("D8", ["--min-api", "29", "--output", dexed, *classes.rglob("*.class")])
    return dexed


def _rejects_the_control(runtime: Art, stand_ins: Path, scratch: Path) -> bool:
    """If ART let this pass, its checks of JNI would be off, and the tests would prove less."""
    library, headers = scratch / "libcontrol.so", jdk_home() / "include"
    command: Arguments = ["clang++-19", "-shared", "-fPIC", f"-I{headers}", f"-I{headers}/linux"]
    run_tool("Compiling the control", [*command, FILES / "bad_utf8.cpp", "-o", library])
    result = runtime.run(["-cp", stand_ins, "standin.BadUtf8", library], scratch)
    rejected = result.returncode != 0 and "not valid Modified UTF-8" in result.stderr
    note("ART rejected the control." if rejected else f"ART let the control by:\n{result.stderr}")
    return rejected


def _shrink(runtime: Art, module: str, stand_ins: Path, folder: Path) -> tuple[Path, list[str]]:
    """The dexed app, and the names of its test classes."""
    aars = (gradle_dir() / "android").glob(f"{_MODULES[module]}-[0-9]*.aar")
    with ZipFile(max(aars, key=lambda file: file.stat().st_mtime)) as aar:
        aar.extractall(folder / "aar")
    tests = folder / "tests"
    shutil.copytree(gradle_dir() / "modules" / module / "classes" / "java" / "test", tests)
    java: Arguments = [jdk_home() / "bin" / "java", "-cp", runtime.jar("asm")]
    redirect = [FILES / "tools/RedirectNewCalls.java", stand_ins / "standin/NewerJava.class", tests]
    run_tool("Redirecting the tests' newer calls", [*java, *redirect])

    # The tests are the app's entry points. Of the AAR, only what its own rules name is kept.
    files = sorted(tests.rglob("*.class"))
    names = [".".join(file.relative_to(tests).with_suffix("").parts) for file in files]
    # JUnit makes the tests' enum parameters by reflection. Android's default rules allow that too.
    rules = ["-keepattributes *Annotation*", "-keepclassmembers enum * { **[] values(); }"]
    rules += ["-dontwarn **", *(f"-keep class {name} {{ *; }}" for name in names)]
    rules += [file.read_text() for file in folder.glob("aar/proguard.txt")]
    (folder / "app.pro").write_text("\n".join(rules))
    app = folder / "app.jar"
    arguments: list[str | Path] = ["--release", "--min-api", "29", "--lib", runtime.boot_classes]
    arguments += ["--classpath", stand_ins, "--classpath", runtime.jar("junit")]
    arguments += ["--pg-conf", folder / "app.pro", "--output", app]
    runtime.dex("R8", [*arguments, folder / "aar" / "classes.jar", *files])
    return app, [name for name in names if name.endswith("Test")]
