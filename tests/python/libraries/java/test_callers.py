"""Apps that were written for the official library, or in Kotlin, compile and run."""

import os
from collections import Counter
from pathlib import Path

import pytest

import etprof
from etprof._build.monitor import monitor_jar
from etprof._build.toolchain.java import gradle
from support.paths import MODELS, ROOT
from support.tools import missing

HERE = Path(__file__).parent
ADD = MODELS / "add.pte"


def test_a_caller_of_the_whole_official_api(java):
    assert java(HERE / "OfficialCaller.java", ADD, flags=["--source", "8"]).stdout == "done\n"


@pytest.fixture(scope="module")
def kotlin(java, host, tmp_path_factory):
    """The class path of the Kotlin programs, among them the one that the manual quotes."""
    # Gradle carries a Kotlin compiler for its own scripts, which saves downloading one.
    jars = gradle().resolve().parents[1] / "lib"
    if not list(jars.glob("kotlin-compiler-embeddable-*.jar")):
        missing(f"{jars} holds no Kotlin compiler")
    runtime = [*jars.glob("kotlin-stdlib-[0-9]*.jar"), *jars.glob("kotlinx-coroutines-core-*.jar")]
    libraries = os.pathsep.join([*map(str, runtime), host.classpath, str(monitor_jar())])
    classes = tmp_path_factory.mktemp("kotlin")
    java(
        "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler",
        *["-no-stdlib", "-no-reflect", "-Werror", "-cp", libraries, "-d", classes],
        *HERE.glob("*.kt"),
        *(ROOT / "examples" / "monitor").glob("*.kt"),
        classpath=jars / "*",
    )
    return os.pathsep.join([libraries, str(classes)])


def test_runs_of_two_coroutines_that_share_threads_carry_their_own_tags(java, kotlin, tmp_path):
    java("TwoCoroutinesKt", MODELS / "dynamic.pte", tmp_path, classpath=kotlin)
    own = {("one", ((1, 8),)): 200, ("two", ((2, 8),)): 200}
    for recorder, cancelled in (("monitor", 1), ("library", 0)):
        trace = etprof.read(tmp_path / f"{recorder}.etdump")
        contexts = trace.capture.contexts
        assert Counter((contexts[i].tag, contexts[i].shapes) for i in trace.runs.context) == own
        assert sum(context.cancelled for context in contexts) == cancelled
        assert not any(context.failed for context in contexts)


def test_a_kotlin_caller(java, kotlin):
    result = java("KotlinCallerKt", ADD, classpath=kotlin)
    assert result.stdout.splitlines() == [
        "[2.0, 4.0, 6.0, 8.0]",
        "FLOAT [2, 2] [3.0, 6.0, 9.0, 12.0]",
        "true",
        "true 4 null true",
    ]
