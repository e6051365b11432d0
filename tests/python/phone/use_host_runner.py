"""`etprof`, with the desktop's executor_runner in place of the one that an NDK would build."""

from dataclasses import replace

from etprof._build import android
from etprof._build.host import build_host
from etprof._cli.main import main

runners = {"arm64-v8a": build_host().executor_runner}
build = replace(android.build_android(), abis=tuple(runners), executor_runners=runners)
android.build_android = lambda: build
main()
