"""The Maven repository, as other people's builds see it."""

import io
import json
import os
import platform
import re
import shutil
import zipfile

import pytest

import etprof
from etprof._base.project import VERSION, cache_dir
from etprof._build.toolchain.java import jdk_home
from support.android_tools import entries, output_of, run_gradle_in
from support.checkout import copy_checkout
from support.paths import MODELS, ROOT
from support.tools import etprof as run_etprof

JAVA_ONLY = f"{VERSION}-java-only"
ARTIFACTS = {
    "etprof-android": JAVA_ONLY,
    "etprof-firebase": JAVA_ONLY,
    "etprof-host": VERSION,
    "etprof-monitor": VERSION,
    "etprof-monitor-firebase": VERSION,
}
BRINGS = {"etprof-firebase": "etprof-android", "etprof-monitor-firebase": "etprof-monitor"}
MAIN_CLASSES = {
    "etprof-firebase": "dev/etprof/firebase/FirebaseProfiling",
    "etprof-monitor": "dev/etprof/monitor/Probe",
    "etprof-monitor-firebase": "dev/etprof/monitor/FirebaseProfiling",
}

pytestmark = pytest.mark.skipif(platform.system() != "Linux", reason="needs the natives jar")


def published(repository, artifact, ending):
    version = ARTIFACTS[artifact]
    return repository / "dev/etprof" / artifact / version / f"{artifact}-{version}{ending}"


def classes_of(aar):
    return entries(io.BytesIO(entries(aar)["classes.jar"]))


def run_consumer(repository, folder, *arguments):
    shutil.copytree(ROOT / "tests" / "consumer", folder)
    shutil.copy(ROOT / "gradle.properties", folder)  # so that it shares our daemon
    r8 = re.search(r"tools:r8:([\d.]+)", (ROOT / "gradle/libs.versions.toml").read_text())[1]
    properties = [f"-Prepository={repository}", f"-PetprofVersion={VERSION}", f"-Pr8Version={r8}"]
    return run_gradle_in(folder, *properties, f"-Pmachine={platform.machine()}", *arguments)


@pytest.mark.parametrize("artifact", ARTIFACTS)
def test_each_artifact_has_metadata_sources_javadoc_and_notices(repository, artifact):
    pom = published(repository, artifact, ".pom").read_text()
    assert "BSD-3-Clause" in pom
    needs = re.findall(r"<dependency>.*?<artifactId>(.*?)<", pom, re.DOTALL)
    assert needs == ([BRINGS[artifact]] if artifact in BRINGS else [])

    variants = json.loads(published(repository, artifact, ".module").read_text())["variants"]
    files = {file["url"] for variant in variants for file in variant["files"]}
    packaging = ".jar" if artifact == "etprof-host" else ".aar"
    main, sources, javadoc = (
        published(repository, artifact, end) for end in (packaging, "-sources.jar", "-javadoc.jar")
    )
    assert files == {main.name, sources.name, javadoc.name}
    example = MAIN_CLASSES.get(artifact, "org/pytorch/executorch/ETDump")
    assert f"{example}.java" in entries(sources)
    assert f"{example}.html" in entries(javadoc)
    for notice in ("LICENSE", "NOTICE"):
        assert (ROOT / notice).read_bytes() in entries(main).values()


@pytest.mark.parametrize("artifact", sorted(set(ARTIFACTS) - {"etprof-host"}))
def test_an_aar_adds_only_our_classes_to_an_app(repository, artifact):
    aar = published(repository, artifact, ".aar")
    manifest = entries(aar)["AndroidManifest.xml"].decode()
    assert re.findall(r"<([a-z-]+)", manifest) == ["manifest", "uses-sdk"]
    assert 'minSdkVersion="23"' in manifest
    ours = ("dev/etprof/", "org/pytorch/executorch/", "META-INF/")
    assert [name for name in classes_of(aar) if not name.startswith(ours)] == []


def test_gradle_says_that_the_official_library_cannot_sit_beside_ours(repository, tmp_path):
    with pytest.raises(etprof.EtprofError) as failure:
        run_consumer(repository, tmp_path / "app", "resolve", "-Pconfiguration=bothLibraries")
    assert "conflict on capability 'org.pytorch:executorch-android" in str(failure.value)


def test_the_firebase_adapter_brings_the_library_and_nothing_else(repository, tmp_path):
    output = run_consumer(repository, tmp_path / "app", "resolve", "-Pconfiguration=firebaseApp")
    assert re.findall(r"^resolved (.*)", output, re.MULTILINE) == [
        f"etprof-firebase-{JAVA_ONLY}.aar",
        f"etprof-android-{JAVA_ONLY}.aar",
    ]


def test_the_monitor_is_small_finished_and_free_of_executorch(repository, tmp_path):
    aar = published(repository, "etprof-monitor", ".aar")
    assert aar.stat().st_size <= 110_000
    assert [name for name in entries(aar) if "/" in name] == []  # no JNI, and no java-only marker
    adapter = published(repository, "etprof-monitor-firebase", ".aar")
    for classes in map(classes_of, (aar, adapter)):
        assert [name for name, code in classes.items() if b"org/pytorch" in code] == []
    output = run_consumer(repository, tmp_path / "app", "resolve", "-Pconfiguration=monitorApp")
    assert re.findall(r"^resolved (.*)", output, re.MULTILINE) == [adapter.name, aar.name]


def test_gradle_refuses_the_library_and_the_monitor_together(repository, tmp_path):
    with pytest.raises(etprof.EtprofError) as failure:
        run_consumer(repository, tmp_path / "app", "resolve", "-Pconfiguration=bothRecorders")
    assert "use-either-etprof-android-or-etprof-monitor" in str(failure.value)


def test_a_shrunk_and_obfuscated_app_loads_runs_profiles_and_gets_errors(repository, tmp_path):
    run_consumer(repository, tmp_path / "app", "shrunkApp")
    app = tmp_path / "app/build/app"
    mapping = (app / "mapping.txt").read_text()
    unrenamed = re.findall(r"^(\S+) -> \1:", mapping, re.MULTILINE)
    assert unrenamed == ["com.example.App", "org.pytorch.executorch.NativeBindings"]
    assert "org/pytorch/executorch/Module.class" not in entries(app / "app.jar")

    trace = tmp_path / "trace.etdump"
    command = [jdk_home() / "bin/java", "-Xcheck:jni", "-cp", "app.jar:natives.jar"]
    environment = {**os.environ, "LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    printed = output_of(*command, "com.example.App", MODELS, trace, cwd=app, env=environment)
    *lines, error = printed.split("\n", 4)
    assert lines == ["sum [2.0, 4.0, 6.0, 8.0]", "[XnnpackBackend]", "written true", "kept 2"]
    assert re.match(r"error \d+: .*99", error, re.DOTALL)
    assert {"native_call_add.out", "DELEGATE_CALL"} <= names_in(trace)

    loader = "".join(log.read_text() for log in tmp_path.glob("loader.*"))
    assert "libexecutorch.so" in loader
    assert str(cache_dir()) not in re.findall(r"calling init: (.*)/libexecutorch", loader)[0]

    host_jar, aar = (
        entries(published(repository, artifact, ending))
        for artifact, ending in [("etprof-host", ".jar"), ("etprof-android", ".aar")]
    )
    assert aar["proguard.txt"] == host_jar["META-INF/proguard/etprof.pro"]


def names_in(trace):
    return {
        row["name"]
        for row in json.loads(run_etprof("report", trace, "--format=json").stdout)["rows"]
    }


def test_another_folder_time_zone_and_umask_give_the_same_bytes(repository, tmp_path):
    sources = copy_checkout(tmp_path / "other sources")
    for file in sources.rglob("*"):
        file.chmod(0o700)
    libraries = tmp_path / "natives"
    natives_jar = published(repository, "etprof-host", f"-natives-linux-{platform.machine()}.jar")
    with zipfile.ZipFile(natives_jar) as natives:
        natives.extractall(libraries)
    again = tmp_path / "repository"
    properties = [f"-Prepository={again}", f"-PhostLibs={libraries}/etprof-native"]
    properties.append(f"-PhostPlatform=linux-{platform.machine()}")
    run_gradle_in(sources, "publish", *properties, env={"TZ": "Pacific/Auckland"})

    # maven-metadata.xml is the repository's index, and holds the time of publishing.
    first, second = (
        {file.name: file.read_text() for file in folder.rglob("etprof-*.sha256")}
        for folder in (repository, again)
    )
    assert len(first) == 26
    assert first == second
