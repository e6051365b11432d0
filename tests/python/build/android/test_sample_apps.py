"""The sample apps: built by the Android Gradle Plugin with R8, and used under Robolectric."""

import platform
import re
import shutil
import zipfile

import pytest

import etprof
from etprof._base.project import VERSION
from etprof._build.host import build_host
from etprof._build.native import native_dir
from etprof._devices.adb.control import parse_reply
from support.android_tools import (
    entries,
    jdk_output_of,
    output_of,
    platform_23,
    run_gradle_in,
    verify_signature,
)
from support.paths import MODELS, ROOT
from support.tools import need_program

JAVA_ONLY = f"{VERSION}-java-only"
BUILD_TOOLS = "aapt aapt2 aidl bcc_compat dexdump llvm-rs-cc split-select zipalign"
# `lint` cannot compile the apps, for want of the class R.
STRICT_COMPILERS = """
tasks.withType(JavaCompile).configureEach {
    options.compilerArgs += ['-Xlint:all,-options', '-Werror']
}
extensions.findByName('kotlin')?.compilerOptions?.allWarningsAsErrors?.set(true)
"""
# Leaves what Robolectric needs: the classes from before R8, the merged manifest and the resources.
GATHER = """
tasks.register('gather', Copy) {
    dependsOn 'assembleRelease'
    from(layout.buildDirectory.dir('outputs/apk/release')) { include '*.apk'; rename { 'app.apk' } }
    from(layout.buildDirectory.dir('intermediates/merged_manifests/release/processReleaseManifest'))
    def r8 = tasks.named('minifyReleaseWithR8').get()
    def count = 0
    from({ r8.classes.filter { it.file } }) { eachFile { it.name = "${count++}.jar" } }
    from({ r8.classes.filter { it.directory } })
    into project.property('gathered')
}
"""
OFFICIAL_REPOSITORY = """
dependencyResolutionManagement.repositories.exclusiveContent {
    forRepository { dependencyResolutionManagement.repositories.maven { url = file('official') } }
    filter { includeGroup('org.pytorch') }
}
"""

pytestmark = pytest.mark.skipif(platform.system() != "Linux", reason="needs Debian's platform")


def test_the_sample_app_builds_with_r8_and_profiles(repository, tmp_path):
    app = copy_of("sample-app", tmp_path)
    gathered = build(app, repository, JAVA_ONLY)
    model = entries(gathered / "app.apk")["assets/model.pte"]
    assert model == (MODELS / "mixed_xnnpack.pte").read_bytes()

    # R8 renamed the library, but for what the AAR's keep rules and the manifest name.
    aar = next(repository.rglob(f"etprof-android-{JAVA_ONLY}.aar"))
    rules = entries(aar)["proguard.txt"].decode()
    kept = {name.replace(".", "/") for name in re.findall(r"^-keep\S* class (\S+)", rules, re.M)}
    classes = classes_in(gathered / "app.apk")
    assert kept
    assert {*kept, "dev/etprof/control/ControlProvider"} <= classes
    assert "dev/etprof/remote/RemoteProfiling" not in classes

    build_host()
    own, over_adb = use(gathered)
    assert own.runs.sequence.tolist() == [0, 1]  # it loads before its switch can be on
    assert "native_call_cumsum.out" in own.strings and "native_call_cumsum.out" in over_adb.strings
    assert [context.shapes for context in own.capture.contexts] == [((4, 64),)]


def test_the_monitor_app_builds_with_r8_beside_the_official_library_and_records(
    repository, tmp_path
):
    app = copy_of("monitor-app", tmp_path)
    add_the_official_stand_in(app)
    gathered = build(app, repository, VERSION)
    classes = classes_in(gathered / "app.apk")
    assert "dev/etprof/monitor/ControlProvider" in classes
    assert "dev/etprof/monitor/Probe" not in classes
    assert not any(name.endswith(".so") for name in entries(gathered / "app.apk"))

    own, _ = use(gathered)
    assert own.runs.sequence.tolist() == [-1, 0, 1, 2, 3]
    found = {(context.tag, context.shapes) for context in own.capture.contexts}
    assert found == {("single", ((1, 8),)), ("batch", ((32, 8),))}
    assert own.capture.methods[0].fingerprint == "f4d8f9a700000648"  # as the full library's


def copy_of(name, folder):
    app = folder / name
    shutil.copytree(ROOT / "examples" / name, app, ignore=shutil.ignore_patterns("build"))
    assert f"etprofVersion={VERSION}\n" in (app / "gradle.properties").read_text()
    append(app / "gradle.properties", (ROOT / "gradle.properties").read_text())
    append(app / "build.gradle", STRICT_COMPILERS + GATHER)
    return app


def append(path, text):
    path.write_text(path.read_text() + text)


def add_the_official_stand_in(app):
    official = shutil.copytree(ROOT / "tests/consumer/official", app / "official")
    [pom] = official.rglob("*.pom")
    classes = official / "classes"
    jdk_output_of("javac", "--release", "8", "-d", classes, *official.rglob("*.java"))
    jdk_output_of("jar", "--create", "--file", pom.with_suffix(".jar"), "-C", classes, ".")
    append(app / "settings.gradle", OFFICIAL_REPOSITORY)


def build(app, repository, version):
    gathered = app.parent / "apps" / app.name
    run_gradle_in(
        app,
        "gather",
        f"-Pgathered={gathered}",
        f"-PetprofRepository={repository}",
        f"-PetprofVersion={version}",
        "-PcompileSdk=23",
        "-Pandroid.builder.sdkDownload=false",
        "-Pkotlin.compiler.execution.strategy=in-process",
        env={
            "ANDROID_HOME": str(sdk_for_the_plugin(app.parent)),
            "ANDROID_USER_HOME": str(app.parent),
        },
    )
    verify_signature(gathered / "app.apk")
    return gathered


def sdk_for_the_plugin(folder):
    """The real platform. Of the build tools, the plugin only checks that the files exist."""
    sdk = folder / "sdk"
    shutil.copytree(
        platform_23(), sdk / "platforms/android-23", ignore=shutil.ignore_patterns("skins", "data")
    )
    tools = sdk / "build-tools/36.0.0"
    tools.mkdir(parents=True)
    (tools / "source.properties").write_text("Pkg.Revision=36.0.0\n")
    for name in BUILD_TOOLS.split():
        (tools / name).touch()
    zipfile.ZipFile(tools / "core-lambda-stubs.jar", "w").close()
    return sdk


def classes_in(apk):
    dex = output_of(need_program("dexdump"), apk, errors="replace")
    return set(re.findall(r"descriptor +: 'L(.+);'", dex))


def use(app):
    """The trace that the app wrote by its switch, and the one that its provider gave to adb."""
    settings = app / "com/android/tools/test_config.properties"
    settings.parent.mkdir(parents=True)
    settings.write_text(
        f"android_merged_manifest={app / 'AndroidManifest.xml'}\n"
        f"android_resource_apk={app / 'app.apk'}\n"
    )
    project = app.parents[1] / "checkout/tests/robolectric"
    shutil.copytree(ROOT / "tests/robolectric", project)
    shutil.copytree(ROOT / "gradle", project.parents[1] / "gradle")
    shutil.copy(ROOT / "gradle.properties", project)  # so that it shares our daemon
    libraries = native_dir() / "classpath" / "etprof-native"
    run_gradle_in(project, app.name, f"-Papps={app.parent}", f"-PnativeLibraries={libraries}")

    own = etprof.read(app / "own.etdump")
    labels = own.capture.labels
    assert (labels["device"], labels["soc"]) == ("Test Phone", "Test Chip")
    assert labels["os_version"] == "14"
    over_adb = etprof.read(parse_reply("the app", (app / "adb.reply").read_bytes()).trace)
    states = {(each.thermal_status, each.battery_saver) for each in over_adb.capture.contexts}
    assert states == {("none", "off"), ("severe", "on")}
    return own, over_adb
