"""The test app, judged by Android's own tools."""

import re
import subprocess
import zipfile

import pytest

from etprof._base.project import VERSION
from etprof._build.android import build_android
from support.android_tools import entries, jdk_output_of, output_of, platform_23, verify_signature
from support.paths import ROOT
from support.tools import need_program


@pytest.fixture
def build():
    return build_android()


def test_without_the_ndk_both_artifacts_are_marked(build):
    assert build.java_only
    assert len(build.missing) == 2
    for artifact in (build.aar, build.apk):
        assert "java-only" in artifact.name
        assert "assets/etprof-java-only" in entries(artifact)
        assert not [name for name in entries(artifact) if name.endswith(".so")]


def test_it_is_signed_for_android_6_and_later_and_aligned(build):
    verdict = verify_signature(build.apk)
    assert len(re.findall(r"Verified using v[123] scheme .*: true", verdict)) == 3
    output_of(need_program("zipalign"), "-c", "4", build.apk)
    with zipfile.ZipFile(build.apk) as apk:  # or Android 11 refuses to install it
        assert apk.getinfo("resources.arsc").compress_type == zipfile.ZIP_STORED


def test_every_class_that_the_manifest_names_is_in_the_dex(build):
    badging = output_of(need_program("aapt"), "dump", "badging", build.apk)
    assert f"name='dev.etprof.testapp' versionCode='1' versionName='{VERSION}-java-only'" in badging
    assert "sdkVersion:'23'" in badging
    manifest = output_of("aapt", "dump", "xmltree", build.apk, "AndroidManifest.xml")
    assert "E: instrumentation" in manifest
    named = set(re.findall(r'android:name\(\w+\)="(dev\.etprof[\w.]+)"', manifest))
    dex = output_of(need_program("dexdump"), "-d", build.apk, errors="replace")
    classes = {name.replace("/", ".") for name in re.findall(r"descriptor +: 'L(.+);'", dex)}
    assert named
    assert {*named, "org.pytorch.executorch.Module", "dev.etprof.runner.Runner"} <= classes
    assert "DEX version '035'" in dex  # the only one that Android 6 reads
    assert "invoke-custom" not in dex


def test_a_second_build_starts_no_tool(build, monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    assert build_android() == build


def test_the_shipped_java_compiles_with_android_6_as_its_whole_platform(tmp_path):
    parts = ("main", "generated", "android")
    folders = [f"{module}/src/{part}" for module in ("core", "library") for part in parts]
    folders += ["runner/src/main", "testapp/src/main"]
    sources = [file for folder in folders for file in (ROOT / "android" / folder).rglob("*.java")]
    platform = ["-source", "8", "-target", "8", "-bootclasspath", platform_23() / "android.jar"]
    jdk_output_of("javac", "-encoding", "UTF-8", *platform, "-d", tmp_path, *sources)
    assert (tmp_path / "dev/etprof/control/ControlProvider.class").exists()
