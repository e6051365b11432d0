"""Run inside the real adbd's network namespace: DEVICE FOLDER. Prints the route that it took."""

import os
import sys
from pathlib import Path

import pytest

from etprof._devices.adb.discovery import find
from etprof._devices.adb.errors import LinkTimeoutError, TransferError
from support.names import AWKWARD_NAMES

link = find(sys.argv[1])
copy = Path(sys.argv[2], "copy")
remote = '/data/local/tmp/it\'s a "$(name)", é'
content = os.urandom(3 << 20)

with pytest.raises(TransferError, match="No such file"):
    link.pull("/data/local/tmp/absent", copy)
with pytest.raises(TransferError, match="Read-only file system"):
    link.push(content, "/usr/refused")
with pytest.raises(LinkTimeoutError):
    link.run(["sleep", "30"], timeout=0.2)

link.push(content, remote)
link.pull(remote, copy)
assert copy.read_bytes() == link.run(["cat", remote]).stdout == content
assert link.run(["false"], check=False).status == 1
assert link.run(["test", "-t", "1"], check=False).status == 1, "`content read` needs a pipe"

words = [*AWKWARD_NAMES, "", "two\nlines", "})", "#", "\\c"]
assert link.run(["printf", r"%s\n", *words]).text == "".join(f"{word}\n" for word in words)
noisy = link.run(["/bin/sh", "-c", "seq 100000 >&2; exit 7"], check=False)
assert noisy.status == 7 and noisy.stderr.endswith("\n99999\n100000")
print(link.kind)
