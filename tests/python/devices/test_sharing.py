"""--clean-up, while another terminal uses the same phone."""

import subprocess
import sys
from contextlib import closing

from etprof._devices.android import phone
from support.paths import MODELS, ROOT

OTHER_TERMINAL = """
import pathlib, sys
from etprof._devices.android import phone
device = phone(sys.argv[1])
print(device.stage(pathlib.Path(sys.argv[2])), flush=True)
input()
"""


def clean_up(fake):
    with closing(phone(fake.address)) as device:
        device.stage(MODELS / "counter.pte")
        device.clean_up()


def test_clean_up_leaves_anothers_files_until_that_one_has_ended_or_been_killed(
    fake, monkeypatch, capsys
):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python_harness"))
    command = [sys.executable, "-c", OTHER_TERMINAL, fake.address, MODELS / "add.pte"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline().endswith(b"/add.pte\n")
        clean_up(fake)
        assert list(fake.phone.tmp.rglob("add.pte"))
        assert "another etprof is using this phone" in capsys.readouterr().err
        other.kill()
    clean_up(fake)
    assert not list(fake.phone.tmp.iterdir())


def test_of_two_commands_that_clean_up_the_last_one_does(fake):
    with closing(phone(fake.address)) as first:
        first.stage(MODELS / "add.pte")
        clean_up(fake)
        first.clean_up()
    assert not list(fake.phone.tmp.iterdir())
