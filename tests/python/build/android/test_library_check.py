"""The check on every native library that goes into an AAR: one small ELF file for each fault."""

import pytest

from etprof import EtprofError
from etprof._build.elf import can_trace, check_library
from etprof._build.native import build_native
from etprof._build.toolchain import executorch
from support.android_tools import ANDROID_NOTE, CORE_TEXTS, link_library, llvm, output_of

PARTS = {
    "note": ANDROID_NOTE.replace("API", "23"),
    "name": 'static const char* volatile name = "OPERATOR_CALL";',
    "entry": "int JNI_OnLoad(void) { return *name; }",
}

ELF_TLS = r'__asm__(".pushsection .tdata,\"awT\"\n.long 1\n.popsection");'


def library(folder, *, abi="arm64-v8a", page=16384, needs=("libc.so", "liblog.so"), **parts):
    needed = [link_library("", folder / name, f"-Wl,-soname,{name}", abi=abi) for name in needs]
    source = "\n".join({**PARTS, **parts}.values())
    flags = [f"-Wl,-z,max-page-size={page}", *needed]
    return link_library(source, folder / "libetprof.so", *flags, abi=abi)


def faults_of(path):
    with pytest.raises(EtprofError) as refusal:
        check_library(path, "arm64-v8a", 23)
    heading, *faults = str(refusal.value).splitlines()
    assert str(path) in heading
    return faults


@pytest.mark.parametrize(("abi", "page"), [("arm64-v8a", 16384), ("x86_64", 65536)])
def test_a_sound_library_passes(tmp_path, abi, page):
    check_library(library(tmp_path, abi=abi, page=page), abi, 23)


def test_thread_local_storage_passes_where_every_phone_has_it(tmp_path):
    emulated = "static __thread int n; __attribute__((used)) static int f(void) { return ++n; }"
    check_library(library(tmp_path, more=emulated), "arm64-v8a", 23)
    check_library(library(tmp_path, more=ELF_TLS), "arm64-v8a", 29)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"note": ""}, "not for Android"),
        ({"abi": "x86_64"}, "not arm64-v8a"),
        ({"note": ANDROID_NOTE.replace("API", "26")}, "API level 26, above minSdk 23"),
        ({"more": ELF_TLS}, "-DANDROID_PLATFORM=android-23"),
        ({"page": 4096}, "aligned to 4096 bytes"),
        ({"needs": ["libc++_shared.so"]}, "-DANDROID_STL=c++_static"),
        ({"needs": ["libfbjni.so"]}, "needs libfbjni.so"),
        ({"needs": ["libc.so.6"]}, "needs libc.so.6"),
        ({"more": "int xnn_initialize(void) { return 0; }"}, "(xnn_initialize)"),
        ({"more": "__attribute__((weak)) int weak_data = 1;"}, "(weak_data)"),
        ({"entry": "__attribute__((constructor)) static void f(void) { *name; }"}, "JNI_OnLoad"),
        ({"name": 'static const char* name = "OPERATOR_CALL index";'}, "cannot trace"),
    ],
)
def test_each_fault_is_named_alone(tmp_path, fault, words):
    [message] = faults_of(library(tmp_path, **fault))
    assert words in message


def test_several_faults_are_named_at_once(tmp_path):
    assert len(faults_of(library(tmp_path, page=4096, needs=["libfbjni.so"], note=""))) == 3


@pytest.mark.parametrize("length", [0, 3, 40, 600])
def test_a_cut_library_is_refused(tmp_path, length):
    path = library(tmp_path)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(EtprofError, match="not a readable ELF library"):
        check_library(path, "arm64-v8a", 23)


def test_the_desktop_library_is_refused_and_does_not_pose_as_the_tracer():
    # It holds all of our code and none of ExecuTorch's, which it loads from other files.
    faults = "\n".join(faults_of(build_native() / "classpath/etprof-native/libetprof.so"))
    assert "not for Android" in faults
    assert "cannot trace" in faults


def test_the_real_runtime_holds_the_texts_that_the_checks_look_for():
    runtime = (executorch.sdk() / "lib" / "libexecutorch.so").read_bytes()
    assert can_trace(runtime)
    assert [text for text in CORE_TEXTS.values() if text.encode() not in runtime] == []


@pytest.mark.parametrize("tracer", [True, False])
def test_the_real_hooks_leave_their_text_only_with_the_tracer_on(tmp_path, tracer):
    source = """
        #include <executorch/runtime/core/event_tracer_hooks.h>
        void kernel();
        void step(executorch::runtime::EventTracer* tracer) {
          executorch::runtime::internal::EventTracerProfileOpScope scope(tracer, "OPERATOR_CALL");
          kernel();
        }"""
    include = executorch.sdk() / "include"
    flags = [f"-I{include}", f"-I{include}/executorch/runtime/core/portable_type/c10"]
    flags += ["-DC10_USING_CUSTOM_GENERATED_MACROS", *["-DET_EVENT_TRACER_ENABLED"] * tracer]
    compiled = tmp_path / "step.o"
    output_of(llvm("clang++"), "-O2", "-c", "-o", compiled, *flags, "-xc++", "-", input=source)
    assert can_trace(compiled.read_bytes()) == tracer
