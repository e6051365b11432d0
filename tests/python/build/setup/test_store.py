import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from etprof import EtprofError
from etprof._build.toolchain import java
from etprof._build.toolchain.store import cached, provide, refresh


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ETPROF_CACHE", str(tmp_path / "cache"))


def test_an_interrupted_download_is_discarded_and_made_again():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        provide("tool-1", interrupted)
    assert cached("tool-1") is None
    folder = provide("tool-1", lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists()
    assert not (folder / "half").exists()


def test_a_build_is_made_again_only_if_it_is_stale_gone_or_was_cut_short(tmp_path):
    stamp, output = tmp_path / "stamp", tmp_path / "output"

    def is_made(state):
        made = []
        refresh(stamp, state, [output], lambda: made.append(output.touch()))
        return bool(made)

    assert [is_made(state) for state in "aab"] == [True, False, True]
    output.unlink()
    assert is_made("b")
    with pytest.raises(ZeroDivisionError):
        refresh(stamp, "c", [output], lambda: 1 / 0)
    assert is_made("b")


def test_simultaneous_users_download_once():
    downloads = []

    def install(folder):
        time.sleep(0.1)
        downloads.append(folder)

    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: provide("tool-1", install), range(4)))
    assert downloads == list(folders)


def test_a_cache_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(EtprofError, match="ETPROF_CACHE"):
        provide("tool-1", print)


@pytest.mark.parametrize(
    ("version", "has_jni", "suits"),
    [("17.0.9", True, True), ("25", True, True), ("1.8.0", True, False), ("21", False, False)],
)
def test_only_a_suitable_jdk_is_used(tmp_path, monkeypatch, version, has_jni, suits):
    for part in ["bin/javac", *["include/jni.h"] * has_jni]:
        (tmp_path / part).parent.mkdir()
        (tmp_path / part).touch()
    (tmp_path / "release").write_text(f'JAVA_VERSION="{version}"\n')
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    assert java.installed_jdk() == (tmp_path if suits else None)


@pytest.mark.parametrize(("version", "suits"), [("9.3.1", True), ("9.10", True), ("4.4.1", False)])
def test_only_a_suitable_gradle_is_used(tmp_path, monkeypatch, version, suits):
    for part in ("bin/gradle", f"lib/gradle-core-api-{version}.jar"):
        (tmp_path / part).parent.mkdir()
        (tmp_path / part).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert java.installed_gradle() == (tmp_path / "bin" / "gradle" if suits else None)
