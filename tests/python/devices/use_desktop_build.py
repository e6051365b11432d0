"""`etprof --runtime java`, with the desktop's native code in place of what an NDK would build.

The test device runs the APK's classes on a desktop JVM, which finds the JNI library by itself.
"""

import sys
from dataclasses import replace

from etprof._build import android, android_native
from etprof._build.host import build_host
from etprof._cli.main import main

runners = {"arm64-v8a": build_host().executor_runner}
build = replace(android.build_android(), abis=tuple(runners), executor_runners=runners)
android.build_android = lambda: build
android_native.buildable_abis = lambda: build.abis
sys.argv += ["--runtime", "java"]
main()
