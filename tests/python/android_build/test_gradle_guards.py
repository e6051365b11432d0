"""The Gradle build's own checks fail when they should."""

import shutil

import pytest

from etprof import EtprofError
from etprof._files import write_atomically
from etprof._toolchain.java import jdk_home
from etprof._toolchain.native import compiler
from support.android_tools import output_of, run_gradle_in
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


def test_a_jni_warning_and_a_method_that_android_6_lacks_fail_the_build(tmp_path):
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

    with pytest.raises(EtprofError) as failure:
        run_gradle_in(sources, "--quiet", "--continue", ":runner:test", ":runner:checkApi23")
    assert "1 passed, 0 failed" in str(failure.value)
    assert "JNI call made without checking exceptions" in str(failure.value)
    assert "Undefined reference: int Long.hashCode(long)" in str(failure.value)
