import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etprof import EtprofError
from etprof._devices.adb.errors import CommandError, LinkError, LinkTimeoutError, TransferError
from etprof._devices.adb.link import _Splitter
from support.names import AWKWARD_NAMES

TMP = "/data/local/tmp"


def test_a_silent_command_that_exits_with_1_is_a_failure(link):
    with pytest.raises(CommandError, match="`false` exited with 1") as raised:
        link.run(["false"])
    assert (raised.value.status, raised.value.stdout, raised.value.stderr) == (1, b"", "")


def test_status_output_and_errors_are_kept_apart(link):
    done = link.run(["sh", "-c", r"printf 'a\r\n\0b'; echo '100% bad' >&2; exit 42"], check=False)
    assert (done.status, done.stdout, done.stderr) == (42, b"a\r\n\0b", "100% bad")


def test_commands_stop_at_the_first_failure(link):
    done = link.run(["echo", "one"], ["no-such-command"], ["echo", "two"], check=False)
    assert (done.status, done.text) == (127, "one\n")


def test_arguments_stay_text(link, fake):
    words = [*AWKWARD_NAMES, "", "two\nlines", "})", "#"]
    assert link.run(["printf", r"%s\0", *words]).text.split("\0")[:-1] == words
    assert not list(fake.phone.root.rglob("expanded"))


@pytest.mark.parametrize("script", ["sleep 30", "while :; do echo busy; sleep 0.02; done"])
def test_a_command_times_out_whether_silent_or_not_and_the_link_recovers(link, script):
    with pytest.raises(LinkTimeoutError, match=r"did not finish in 0\.3 s"):
        link.run(["sh", "-c", script], timeout=0.3)
    assert link.run(["echo", "next"]).text == "next\n"


def test_a_command_too_long_for_old_phones_is_refused(link):
    with pytest.raises(EtprofError, match="longer than adb's limit"):
        link.run(["echo", "x" * 5000])


def test_a_link_cut_in_mid_command_is_never_a_result(link, fake):
    fake.services.cut_output_of = "seq"
    with pytest.raises(LinkError, match="connection was lost"):
        link.run(["seq", "1000"], check=False)


@given(st.binary(max_size=200), st.lists(st.integers(1, 40), min_size=1))
def test_output_is_the_same_however_it_is_split_into_packets(output, sizes):
    wire = output + b"<marker>why\nnot 3<marker>"
    emitted = bytearray()
    splitter = _Splitter(b"<marker>", emitted.extend)
    while wire:
        assert splitter.outcome() is None
        sizes.append(size := sizes.pop(0))
        splitter.feed(wire[:size])
        wire = wire[size:]
    assert (emitted, splitter.outcome()) == (output, (3, "why\nnot"))


@pytest.mark.parametrize(
    ("max_payload", "size"), [(4096, 200_001), (1 << 20, 0), (1 << 20, 65536), (1 << 20, 3 << 20)]
)
def test_files_cross_unchanged(link, fake, tmp_path, max_payload, size):
    fake.max_payload = max_payload
    content = os.urandom(size)
    link.push(content, f"{TMP}/new/folder/file")
    link.pull(f"{TMP}/new/folder/file", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == content
    assert (fake.phone.tmp / "new/folder/file").stat().st_mode & 0o777 == 0o644


def test_large_transfers_show_progress(link, tmp_path, capsys):
    link.push(bytes(2 << 20), f"{TMP}/large")
    link.pull(f"{TMP}/large", tmp_path / "copy")
    shown = capsys.readouterr()
    assert "pushing large" in shown.err and "pulling large" in shown.err and not shown.out


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_awkward_file_names(link, fake, tmp_path, name):
    (tmp_path / name).write_bytes(b"content")
    link.push(tmp_path / name, f"{TMP}/{name}")
    assert [path.name for path in fake.phone.tmp.iterdir()] == [name]
    link.pull(f"{TMP}/{name}", tmp_path / "back" / name)
    assert (tmp_path / "back" / name).read_bytes() == b"content"


def test_a_failed_pull_leaves_local_files_alone_and_the_next_works(link, fake, tmp_path):
    (tmp_path / "old").write_text("precious")
    for name in ("old", "new"):
        with pytest.raises(TransferError, match=f"{TMP}/absent: open failed: No such file"):
            link.pull(f"{TMP}/absent", tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "precious"}
    (fake.phone.tmp / "real").write_text("real")
    link.pull(f"{TMP}/real", tmp_path / "new")
    assert (tmp_path / "new").read_text() == "real"


def test_link_cut_in_mid_push(link, fake):
    (fake.phone.tmp / "model").write_text("old")
    content = os.urandom(2 << 20)
    fake.services.cut_push_after = 1 << 20
    with pytest.raises(LinkError, match="connection was lost"):
        link.push(content, f"{TMP}/model")
    assert (fake.phone.tmp / "model").read_text() == "old"
    link.push(content, f"{TMP}/model")
    assert (fake.phone.tmp / "model").read_bytes() == content


def test_link_cut_in_mid_pull(link, fake, tmp_path):
    content = os.urandom(2 << 20)
    (fake.phone.tmp / "trace").write_bytes(content)
    (tmp_path / "trace").write_text("old")
    fake.services.cut_pull_after = 1 << 20
    with pytest.raises(LinkError, match="connection was lost"):
        link.pull(f"{TMP}/trace", tmp_path / "trace")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    link.pull(f"{TMP}/trace", tmp_path / "trace")
    assert (tmp_path / "trace").read_bytes() == content


def test_a_device_that_fills_up_in_mid_push_says_so(link, fake):
    fake.services.free_bytes = 100_000
    with pytest.raises(TransferError, match="No space left on device"):
        link.push(bytes(3 << 20), f"{TMP}/model")


def test_pushing_a_missing_file(link, tmp_path):
    with pytest.raises(EtprofError, match="absent: cannot read: No such file"):
        link.push(tmp_path / "absent", f"{TMP}/model")
