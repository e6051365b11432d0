"""Apps that were written for the official library, or in Kotlin, compile and run."""

import os
from pathlib import Path

from etprof._build.toolchain.java import gradle
from support.paths import MODELS
from support.tools import missing

HERE = Path(__file__).parent
ADD = MODELS / "add.pte"


def test_a_caller_of_the_whole_official_api(java):
    assert java(HERE / "OfficialCaller.java", ADD, flags=["--source", "8"]).stdout == "done\n"


def test_a_kotlin_caller(java, host, tmp_path):
    # Gradle carries a Kotlin compiler for its own scripts, which saves downloading one.
    jars = gradle().resolve().parents[1] / "lib"
    if not list(jars.glob("kotlin-compiler-embeddable-*.jar")):
        missing(f"{jars} holds no Kotlin compiler")
    (stdlib,) = jars.glob("kotlin-stdlib-[0-9]*.jar")
    libraries = os.pathsep.join([str(stdlib), host.classpath])
    java(
        "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler",
        *["-no-stdlib", "-no-reflect", "-Werror", "-cp", libraries, "-d", tmp_path],
        HERE / "KotlinCaller.kt",
        classpath=jars / "*",
    )
    result = java("KotlinCallerKt", ADD, classpath=os.pathsep.join([libraries, str(tmp_path)]))
    assert result.stdout.splitlines() == [
        "[2.0, 4.0, 6.0, 8.0]",
        "FLOAT [2, 2] [3.0, 6.0, 9.0, 12.0]",
        "true",
        "true 4 null true",
    ]
