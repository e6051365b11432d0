"""The thread counts of the official library's classes, on the processors of real phones."""

import json
import shlex
from types import SimpleNamespace

import pytest

from etprof._devices.official_threads import official_threads
from etprof._devices.setup import OfficialClass
from support.in_process import run_etprof
from support.paths import MODELS

A53, A55, A76, A78, X1 = ((0x41, 1, part) for part in (0xD03, 0xD05, 0xD0B, 0xD41, 0xD44))
A510, A715, A720, X4 = ((0x41, 1, part) for part in (0xD46, 0xD4D, 0xD81, 0xD82))
TWO_BIG_SIX_LITTLE = [A55] * 6 + [A76] * 2


def listing(cores, firmware=""):
    """What grep prints of such a phone's files."""
    lines = [f"/sys/devices/system/cpu/present:0-{len(cores) - 1}"]
    lines.append(f"/sys/devices/soc0/image_version:\tVersion:\t{firmware}")
    for number, (implementer, variant, part) in enumerate(cores):
        fields = {"processor": number, "CPU implementer": hex(implementer), "CPU architecture": 8}
        fields |= {"CPU variant": hex(variant), "CPU part": hex(part), "CPU revision": 0}
        lines += [f"/proc/cpuinfo:{name}\t: {value}" for name, value in fields.items()]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("cores", "firmware", "module", "llm_module"),
    [
        (TWO_BIG_SIX_LITTLE, "", 4, 1),
        ([A55] * 4 + [A78] * 2 + [X1] * 2, "", 4, 3),
        ([A720] * 4 + [X4] * 4, "", 4, 7),
        ([A510] * 3 + [A715] * 5, "", 4, 4),
        ([A510] * 3 + [A715] * 5, "S911BXXU1", 4, 3),
        ([(0x51, 13, 0x805)] * 4 + [(0x51, 13, 0x804)] * 4, "", 4, 3),
        ([(0x51, 0, 0x001)] * 8, "", 4, 7),
        ([A53] * 8, "", 4, 8),
        ([A55] * 8 + [X1], "", 4, 1),
    ],
)
def test_the_counts(cores, firmware, module, llm_module):
    device = SimpleNamespace(shell=lambda _: listing(cores, firmware))
    assert [official_threads(device, each) for each in OfficialClass] == [module, llm_module]


def test_a_difference_is_told_and_the_apps_count_can_be_chosen(fake, tmp_path):
    fake.phone.run_programs("x86_64")
    ours = json.loads(profile("host", tmp_path).stdout)["measured"]["timing"]["threads"]
    theirs = 5 if ours == 3 else 3
    files = shlex.quote(listing([A55] * (2 * theirs - 2) + [A76] * 2))
    fake.phone.replace_command("grep", f'case "$*" in *cpuinfo) echo {files};; esac')

    def measured(*options):
        found = json.loads(profile(fake.address, tmp_path, *options).stdout)["measured"]
        return found["timing"]["threads"], [note for note in found["notes"] if "official" in note]

    _, [note] = measured()
    assert f"Module would use {theirs}. To measure that, add --threads-like Module." in note
    assert measured("--threads-like", "module") == (theirs, [])
    assert measured("--threads-like", "LlmModule") == (1, [])
    assert measured("--threads-like", "Module", "--threads", 2) == (2, [])


def profile(device, folder, *options):
    command = ["profile", MODELS / "add.pte", "--device", device, "--runs", 1, "--format", "json"]
    result = run_etprof(*command, "-o", folder / "t.etdump", *options)
    assert result.returncode == 0, result.stderr
    return result
