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
) -> None:
    """Build the desktop library, executor_runner, the AAR and the test app.

    Examples:

      etprof build

      etprof build --bundle etprof-arm64

      etprof build --ndk ~/ndk --executorch arm64-v8a=~/et-arm64 --release --publish repo
    """
    from etprof._build.android import AndroidOptions, build_android
    from etprof._build.bindings.outputs import regenerate
    from etprof._build.host import build_host

    options = AndroidOptions(ndk, _parse_prefixes(executorch or []), release, publish, min_sdk)
    if host_only and options != AndroidOptions():
        raise EtprofError("--host-only builds nothing for Android. Drop it, or the other options.")
    if bundle:
        if bundle.name.lower().replace("_", "-") in _ABI_NAMES and bundle == Path(bundle.name):
            raise EtprofError(
                f"--bundle {bundle}: this names the folder to write, not the processor. "
                "Give --bundle DIR, and choose arm64-v8a or x86_64 with --bundle-abi."
            )
        if host_only or options != AndroidOptions():
            raise EtprofError("--bundle builds nothing else. Drop it, or the other options.")
        _write_bundle(bundle_abi, bundle)
        return
    if bundle_abi != _PHONES:
        raise EtprofError("--bundle-abi belongs to --bundle. Add --bundle DIR.")
    if IS_CHECKOUT:
        for path in regenerate(SOURCES):
            note(f"Generated {path}")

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
        note("Profiling a model on a phone needs neither: it then uses the native runtime.")


def _write_bundle(abi: str, folder: Path) -> None:
    from etprof._build.bundle import EXECUTOR_RUNNER, copy_bundle

    command = " ".join(copy_bundle(abi, folder).command(".", EXECUTOR_RUNNER))
    print(f"bundle ({abi}): {folder.resolve()}")
    note(f"Push it to /data/local/tmp, and run in it: {command} --model_path MODEL.pte")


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
