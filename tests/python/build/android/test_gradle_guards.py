"""The Gradle build's own checks fail when they should."""

import os
import shutil
import subprocess

from etprof._base.files import write_atomically
from etprof._build.gradle import gradle_environment
from etprof._build.toolchain.java import jdk_home
from etprof._build.toolchain.native import compiler
from support.android_tools import gradle_command, output_of
from support.checkout import copy_checkout

CARELESS_JNI = """
#include <jni.h>
extern "C" JNIEXPORT void Java_CarelessTest_call(JNIEnv* env, jclass type) {
  env->CallStaticVoidMethod(type, env->GetStaticMethodID(type, "back", "()V"));
  env->FindClass("java/lang/Object");  // with no check for an exception in between
}"""

CARELESS_TEST = """
class CarelessTest {
  static native void call();
  static void back() {}
  @org.junit.jupiter.api.Test void passes() { System.load("LIBRARY"); call(); }
}"""

TOO_NEW = "class TooNew { int hash = Long.hashCode(1); }"

RAW_TYPE = "class RawType {\n  java.util.List list;\n}\n"


def test_a_jni_warning_a_method_that_android_6_lacks_and_lint_each_fail_the_build(tmp_path):
    sources = copy_checkout(tmp_path / "sources")
    for folder in sources.glob("android/*/src"):
        shutil.rmtree(folder)
    library = tmp_path / "libcareless.so"
    includes = [f"-I{folder}" for folder in (jdk_home() / "include").glob("**/")]
    output_of(
        compiler(), "-shared", "-fPIC", *includes, "-o", library, "-xc++", "-", input=CARELESS_JNI
    )
    runner = sources / "android/runner/src"
    write_atomically(
        runner / "test/java/CarelessTest.java", CARELESS_TEST.replace("LIBRARY", str(library))
    )
    write_atomically(runner / "main/java/TooNew.java", TOO_NEW)
    write_atomically(sources / "tests/python/new/RawType.java", RAW_TYPE)
    write_atomically(sources / "new/Spaces.java", "class Spaces {} \n")

    tasks = [":runner:test", ":runner:checkApi23", "checkstyleAll", "compileProgramsJava"]
    command = gradle_command(sources, "--quiet", "--continue", *tasks)
    environment = {**os.environ, **gradle_environment()}
    result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    printed = result.stdout + result.stderr
    assert "Build completed with 4 failures" in printed
    assert "1 passed, 0 failed" in printed
    assert "JNI call made without checking exceptions" in printed
    assert "Undefined reference: int Long.hashCode(long)" in printed
    assert "Spaces.java:1: Trailing whitespace" in printed
    assert "RawType.java:2: warning: [rawtypes]" in printed
