import os
from pathlib import Path

import pytest

from etprof import EtprofError
from etprof._base.console import printable
from etprof._base.files import atomic_path, read_bytes, write_atomically


def test_writing_creates_folders_and_leaves_only_the_file(tmp_path):
    path = tmp_path / "a" / "b.txt"
    write_atomically(path, "µs")
    assert path.read_bytes() == "µs".encode()
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "report.json"
    path.write_text("old")
    with pytest.raises(EtprofError, match=r"report\.json.*No space"), atomic_path(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["folder", "file/below", "x" * 300])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(EtprofError, match=f"{name}: cannot write"):
        write_atomically(tmp_path / name, b"")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "folder"]


def test_writing_through_a_link_keeps_the_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", b"through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)


def test_reading_stops_at_the_limit(tmp_path):
    path = tmp_path / "suite.yaml"
    path.write_bytes(b"12345")
    assert read_bytes(path, "suite", 5) == b"12345"
    with pytest.raises(EtprofError, match="limit of 4 bytes"):
        read_bytes(path, "suite", 4)
    with pytest.raises(EtprofError, match="limit of 4 bytes"):
        read_bytes(Path("/dev/zero"), "suite", 4)


def test_control_characters_are_escaped_and_letters_kept():
    assert printable("é\x1b[2J\n") == "é\\x1b[2J\\n"
