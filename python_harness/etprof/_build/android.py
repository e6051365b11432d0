"""The Android artifacts: the AAR, the test app, and a Maven repository."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from etprof._build.android_native import MIN_SDK, NativeInputs, build_abis
from etprof._build.android_sdk import sdk_properties
from etprof._build.gradle import gradle_dir, publishing_into, run_gradle
from etprof._build.sources import describe_sources
from etprof._build.host_natives import natives_properties
from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._base.project import VERSION, build_dir, cache_dir
from etprof._build.toolchain.store import locked


@dataclass(frozen=True)
class AndroidOptions:
    """An NDK, an ABI's prefix or a minSdk that is not given here comes from the environment."""

    ndk: Path | None = None
    prefixes: Mapping[str, Path] = field(default_factory=dict)
    #: Refuse to make java-only artifacts.
    release: bool = False
    #: A folder to publish into, as a Maven repository.
    publish: Path | None = None
    min_sdk: int | None = None


@dataclass(frozen=True)
class AndroidBuild:
    aar: Path
    apk: Path
    #: Pure Java, and so never java-only.
    monitor_aar: Path
    abis: tuple[str, ...]
    executor_runners: Mapping[str, Path]
    #: Why the build is java-only: sentences, each with its fix.
    missing: tuple[str, ...]

    @property
    def java_only(self) -> bool:
        return not self.abis


def find_missing(options: AndroidOptions | None = None) -> tuple[str, ...]:
    """What is absent or wrong for a native build. Builds nothing."""
    options = options or AndroidOptions()
    inputs = NativeInputs.find(options.ndk, options.prefixes)
    return (*inputs.absent(), *inputs.faults())


def build_android(options: AndroidOptions | None = None) -> AndroidBuild:
    """Build what is out of date, from any thread. Starts no tool when nothing changed."""
    options = options or AndroidOptions()
    inputs = NativeInputs.find(options.ndk, options.prefixes)
    missing = find_missing(options)
    min_sdk = _min_sdk(options.min_sdk)
    _refuse_bad_options(options, inputs, missing)
    publishing = publishing_into(options.publish) if options.publish else {}
    folder = build_dir() / "android"
    build = _planned_build(() if missing else tuple(inputs.prefixes), missing, folder)
    properties: dict[str, str | Path] = {
        "minSdk": str(min_sdk),
        "keyStore": cache_dir() / "test-app-key.p12",
        **sdk_properties(),
        **({"jniLibs": folder / "jni"} if build.abis else {}),
    }
    with locked(folder):
        stamp = folder.with_suffix(".json")
        state = _describe_state(inputs, properties)
        packages = (build.aar, build.apk, build.monitor_aar)
        outputs = (stamp, *packages, *build.executor_runners.values())
        if not options.publish and all(map(Path.exists, outputs)) and stamp.read_text() == state:
            return build
        stamp.unlink(missing_ok=True)
        if inputs.ndk and build.abis:
            build_abis(inputs.ndk, inputs.prefixes, min_sdk, folder)
        tasks = [":testapp:apk", ":monitor:aar", ":monitor-firebase:aar"]
        if options.publish:
            tasks.append("publish")
            properties |= publishing | natives_properties()
        run_gradle(tasks, properties, description="Building the AARs and the test app")
        write_atomically(stamp, state)
    return build


def _min_sdk(given: int | None) -> int:
    source, level = "minSdk ", str(given)
    if given is None:
        source, level = "ETPROF_MIN_SDK=", os.environ.get("ETPROF_MIN_SDK") or str(MIN_SDK)
    if not level.strip().isdecimal() or int(level) < MIN_SDK:
        raise EtprofError(f"{source}{level}: not a supported API level. Use {MIN_SDK} or more.")
    return int(level)


def _refuse_bad_options(
    options: AndroidOptions, inputs: NativeInputs, missing: tuple[str, ...]
) -> None:
    if options.release and missing:
        raise EtprofError("\n  ".join(["A release needs the native library. Missing:", *missing]))
    # An NDK that only the environment names is no sign that the user wants a native build.
    if (inputs.prefixes or options.ndk) and (faults := inputs.faults()):
        raise EtprofError("\n  ".join(["Cannot build for Android.", *faults]))


def _planned_build(abis: tuple[str, ...], missing: tuple[str, ...], folder: Path) -> AndroidBuild:
    version = VERSION if abis else f"{VERSION}-java-only"
    return AndroidBuild(
        aar=gradle_dir() / "android" / f"etprof-android-{version}.aar",
        apk=gradle_dir() / "android" / f"etprof-testapp-{version}.apk",
        monitor_aar=gradle_dir() / "android" / f"etprof-monitor-{VERSION}.aar",
        abis=abis,
        executor_runners={abi: folder / "bin" / abi / "executor_runner" for abi in abis},
        missing=missing,
    )


def _describe_state(inputs: NativeInputs, properties: Mapping[str, str | Path]) -> str:
    archives = sorted(file for prefix in inputs.prefixes.values() for file in prefix.glob("lib/*"))
    changed = [(archive, archive.lstat().st_mtime_ns) for archive in archives]
    return json.dumps([describe_sources(), inputs.ndk, properties, changed], default=str)
