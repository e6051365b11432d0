"""A copy of the working tree, as a user would have it after `git clone`."""

import shutil
import subprocess

from support.paths import ROOT
from support.tools import missing, need_program


def copy_checkout(target):
    """Copy all that git does not ignore, but for the tests."""
    if not (ROOT / ".git").exists():
        missing("these sources are not a git checkout")
    listing = [need_program("git"), "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file() and not name.startswith("tests/"):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return target
