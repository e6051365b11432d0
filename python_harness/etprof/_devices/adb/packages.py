"""Installing and removing apps with `pm`."""

import re

from etprof._base.errors import EtprofError
from etprof._devices.adb.link import Link

# pm is silent while it compiles the app, and while Play Protect waits for the user's answer.
_INSTALL_TIMEOUT = 300.0

_REBUILD = "Delete the build folder and run the command again."
_FIXES = {
    "INSTALL_FAILED_NO_MATCHING_ABIS": "Build for this phone's ABI, which `etprof devices` shows.",
    "INSTALL_FAILED_UPDATE_INCOMPATIBLE": "Uninstall the old app for every user of the phone.",
    "INSTALL_FAILED_VERSION_DOWNGRADE": "Uninstall the newer app for every user of the phone.",
    "INSTALL_FAILED_INVALID_APK": _REBUILD,
    "INSTALL_PARSE_FAILED": _REBUILD,
    "INSTALL_FAILED_TEST_ONLY": "This phone refuses test apps: allow them in Developer options.",
    "INSTALL_FAILED_INSUFFICIENT_STORAGE": "Free some space on the phone.",
    "INSTALL_FAILED_OLDER_SDK": "Use a phone with Android 6.0 or later.",
    "INSTALL_FAILED_USER_RESTRICTED": (
        'Turn on "Install via USB" in Developer options, and accept the prompt on the phone.'
    ),
    "INSTALL_FAILED_VERIFICATION_FAILURE": 'Turn off "Verify apps over USB" in Developer options.',
}


class InstallError(EtprofError):
    def __init__(self, device: str, said: str) -> None:
        failure = re.search(r"^Failure \[(\w*).*", said, re.MULTILINE)
        self.code = failure[1] if failure else None
        # Without a code there is a line about the error, then a Java stack.
        error = failure or re.search(r"^.*(Error|Exception)\b.*:.*\S", said, re.MULTILINE)
        cause = error[0] if error else said.strip()[:500] or "pm printed nothing"
        fix = next(
            (fix for code, fix in _FIXES.items() if (self.code or "").startswith(code)),
            "Check that the phone is unlocked, has started fully and has free space.",
        )
        super().__init__(f"{device}: cannot install the test app: {cause.rstrip('.')}. {fix}")

    @property
    def clashes_with_installed(self) -> bool:
        return self.code in (
            "INSTALL_FAILED_UPDATE_INCOMPATIBLE",
            "INSTALL_FAILED_VERSION_DOWNGRADE",
        )


def installed_apk(link: Link, package: str) -> str | None:
    """The path of the package's APK on the device, or None if it is not installed."""
    found = re.search(r"^package:(.+)$", link.run(["pm", "path", package], check=False).text, re.M)
    return found[1] if found else None


def install(link: Link, remote_apk: str) -> None:
    """Older versions of pm exit with 0 whatever happened, so only the word Success counts."""
    done = link.run(
        ["pm", "install", "-r", "-t", remote_apk], timeout=_INSTALL_TIMEOUT, check=False
    )
    said = f"{done.text}\n{done.stderr}"
    if "Success" not in said.splitlines():
        raise InstallError(link.name, said)


def uninstall(link: Link, package: str) -> None:
    done = link.run(["pm", "uninstall", package], timeout=_INSTALL_TIMEOUT, check=False)
    if "Success" not in done.text.splitlines() and installed_apk(link, package):
        raise EtprofError(
            f"{link.name}: cannot uninstall {package}: {(done.text + done.stderr).strip()}. "
            "Remove it in the phone's settings."
        )
