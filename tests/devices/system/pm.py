"""`pm`, after PackageManagerShellCommand, and Android 6's Pm.java when the device is that old."""

import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

from devices.system import apps, manifest


class InstallFailedError(Exception):
    pass


def pm(state, action, *arguments):
    *options, subject = arguments
    return {"install": install, "path": path, "uninstall": uninstall}[action](
        state, subject, *options
    )


def path(state, package):
    if package not in state.packages():
        return 1
    print(f"package:{state.settings['data']}/app/{package}/base.apk")
    return 0


def uninstall(state, package):
    if package not in state.packages():
        print("Failure [DELETE_FAILED_INTERNAL_ERROR]")
        return 1
    apps.kill(state, package)
    shutil.rmtree(state.app_folder(package))
    shutil.rmtree(state.files_folder(package).parent)
    print("Success")
    return 0


def install(state, apk, *options):
    settings = state.settings
    is_old = int(settings["properties"]["ro.build.version.sdk"]) < 24
    if is_old:
        print(f"\tpkg: {apk}", file=sys.stderr)
    time.sleep(settings.get("install_seconds", 0))
    if settings.get("apk_unreadable") or not Path(apk).is_file():
        _report_unreadable(apk)
        return 255
    try:
        described = _admit(state, apk, is_replacing="-r" in options or not is_old)
    except InstallFailedError as failure:
        code, text = failure.args
        print(f"Failure [{code}]" if is_old else f"Failure [{code}: {text}]", file=sys.stderr)
        return 0 if is_old else 1
    apps.kill(state, described["package"])
    state.register(described)
    shutil.copyfile(apk, state.app_folder(described["package"]) / "base.apk")
    print("Success")
    return 0


def _admit(state, apk, is_replacing):
    settings = state.settings
    if code := settings.get("install_failure"):
        raise InstallFailedError(code, "as the test asked")
    if "apksigner" in settings:
        described = _check(settings, apk)
    else:
        described = manifest.from_text(Path(settings["manifest"]).read_text())
    if installed := state.packages().get(described["package"]):
        if not is_replacing:
            raise InstallFailedError("INSTALL_FAILED_ALREADY_EXISTS", "Attempt to re-install")
        if code := installed.get("clashes"):
            raise InstallFailedError(code, f"Existing package {described['package']} differs")
    return described


def _check(settings, apk):
    # These are the desktop's tools, which can use neither toybox nor adbd's libraries.
    os.environ["PATH"] = f"{Path(settings['java']).parent}:/usr/bin"
    os.environ.pop("LD_LIBRARY_PATH", None)
    verified = subprocess.run([settings["apksigner"], "verify", apk], capture_output=True)
    if verified.returncode != 0:
        raise InstallFailedError(
            "INSTALL_PARSE_FAILED_NO_CERTIFICATES", f"Failed to collect certificates from {apk}"
        )
    described = manifest.from_apk(settings["aapt"], apk)
    with zipfile.ZipFile(apk) as archive:
        code = archive.read("classes.dex")
    for component in described["instrumentations"] + described["providers"]:
        if f"L{component['name'].replace('.', '/')};".encode() not in code:
            raise InstallFailedError(
                "INSTALL_FAILED_INVALID_APK", f"{component['name']} is missing"
            )
    return described


def _report_unreadable(apk):
    print(
        f"Error: Unable to open file: {apk}",
        "Consider using a file under /data/local/tmp/",
        f"Error: Can't open file: {apk}",
        "",
        "Exception occurred while executing 'install':",
        f"java.lang.IllegalArgumentException: Error: Can't open file: {apk}",
        "\tat com.android.server.pm.PackageManagerShellCommand.setParamsSize",
        sep="\n",
        file=sys.stderr,
    )
