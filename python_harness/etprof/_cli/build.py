"""`etprof build`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.project import IS_CHECKOUT, SOURCES

_PHONES = "arm64-v8a"
_ABI_NAMES = {_PHONES, "arm64", "aarch64", "armeabi-v7a", "x86-64", "x86"}


def command(
    host_only: Annotated[
        bool, typer.Option("--host-only", help="Build for this computer, and nothing for Android.")
    ] = False,
    ndk: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The Android NDK; else ANDROID_NDK_HOME.")
    ] = None,
    executorch: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ABI=DIR",
            help="ExecuTorch's install prefix for arm64-v8a or x86_64. Can be repeated.",
        ),
    ] = None,
    min_sdk: Annotated[
        int | None,
        typer.Option(help="The oldest Android API level to support; else ETPROF_MIN_SDK, or 23."),
    ] = None,
    release: Annotated[
        bool, typer.Option("--release", help="Fail, where the AAR would be java-only.")
    ] = False,
    publish: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Publish into this Maven repository.")
    ] = None,
    bundle: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write only the native runtime, to push to a phone by hand. Needs no NDK.",
        ),
    ] = None,
    bundle_abi: Annotated[
        str, typer.Option(metavar="ABI", help="What --bundle is for: arm64-v8a or x86_64.")
    ] = _PHONES,
    wheel: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write only a wheel of etprof that needs no compiler, to share with a team.",
        ),
    ] = None,
    monitor: Annotated[
        bool,
        typer.Option(
            "--monitor",
            help="Build only the monitor. It needs no C++ compiler, NDK or ExecuTorch, and a "
            "prebuilt wheel needs a JDK only for --publish.",
        ),
    ] = False,
) -> None:
    """Build the desktop library, executor_runner, the AAR and the test app.

    Examples:

      etprof build

      etprof build --wheel dist

      etprof build --monitor --publish repo

      etprof build --bundle etprof-arm64

      etprof build --ndk ~/ndk --executorch arm64-v8a=~/et-arm64 --release --publish repo
    """
    from etprof._build.android import AndroidOptions, build_android
    from etprof._build.bindings.outputs import regenerate
    from etprof._build.host import build_host

    options = AndroidOptions(ndk, _parse_prefixes(executorch or []), release, publish, min_sdk)
    if host_only and options != AndroidOptions():
        raise EtprofError("--host-only builds nothing for Android. Drop it, or the other options.")
    alone = {"--bundle": bundle, "--wheel": wheel, "--monitor": monitor}
    chosen = [flag for flag, given in alone.items() if given]
    allowed = AndroidOptions(publish=publish if monitor else None)
    if chosen and (len(chosen) > 1 or host_only or options != allowed):
        raise EtprofError(f"{chosen[0]} builds nothing else. Drop it, or the other options.")
    if bundle:
        _write_bundle(bundle_abi, bundle)
        return
    if bundle_abi != _PHONES:
        raise EtprofError("--bundle-abi belongs to --bundle. Add --bundle DIR.")
    if IS_CHECKOUT:
        for path in regenerate(SOURCES):
            note(f"Generated {path}")
    if wheel:
        from etprof._build.wheel import build_wheel

        print(f"wheel: {build_wheel(wheel).resolve()}")
        return
    if monitor:
        _build_monitor(publish)
        return

    results: dict[str, object] = {}
    android = None if host_only else build_android(options)
    if android:
        results |= {"AAR": android.aar, "test app": android.apk}
        results["monitor AAR"] = android.monitor_aar
        results |= {f"executor_runner ({a})": p for a, p in android.executor_runners.items()}
    host = build_host()
    results |= {"class path (host)": host.classpath, "executor_runner (host)": host.executor_runner}
    if publish:
        results["Maven repository"] = publish.resolve()
    for name, place in results.items():
        print(f"{name}: {place}")
    if android and android.java_only:
        verdict = "The AAR and the test app are java-only: they cannot run on a phone. Missing:"
        note("\n  ".join([verdict, *android.missing]))
        note("Profiling a model on a phone needs neither, unless you give --runtime java.")


def _write_bundle(abi: str, folder: Path) -> None:
    from etprof._build.bundle import copy_bundle
    from etprof._build.programs import EXECUTOR_RUNNER

    if folder.name.lower().replace("_", "-") in _ABI_NAMES and folder == Path(folder.name):
        raise EtprofError(
            f"--bundle {folder}: this names the folder to write, not the processor. "
            "Give --bundle DIR, and choose arm64-v8a or x86_64 with --bundle-abi."
        )
    command = " ".join(copy_bundle(abi, folder).command(".", EXECUTOR_RUNNER))
    print(f"bundle ({abi}): {folder.resolve()}")
    note(f"Push it to /data/local/tmp, and run in it: {command} --model_path MODEL.pte")


def _build_monitor(repository: Path | None) -> None:
    from etprof._build.monitor import monitor_aar, publish_monitor

    if repository:
        publish_monitor(repository)
    print(f"monitor AAR: {monitor_aar()}")
    if repository:
        print(f"Maven repository: {repository.resolve()}")


def _parse_prefixes(pairs: list[str]) -> dict[str, Path]:
    prefixes = {}
    for pair in pairs:
        abi, _, folder = pair.partition("=")
        if not folder or abi in prefixes:
            raise EtprofError(
                f"--executorch {pair}: give each ABI once, as in arm64-v8a=/path/to/prefix."
            )
        prefixes[abi] = Path(folder)
    return prefixes
