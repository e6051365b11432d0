import gzip
import shutil

import pytest

from etprof._commands.fleet import sources
from etprof._commands.fleet.exporting.export import export
from etprof._commands.fleet.exporting.workers import Processes
from etprof._commands.fleet.ranking.analysis import analyse_fleet
from support.paths import ROOT
from support.traces import delegate, kernel, op, run, trace_bytes, write_trace


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Where `fleet` keeps its exports of uploads."""
    monkeypatch.setattr(sources, "cache_dir", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "fleets"


@pytest.fixture
def uploads(tmp_path):
    """Add traces of a model whose convolution and `where` take the given microseconds."""
    folder = tmp_path / "uploads"
    folder.mkdir()

    def add(device, convs=(1000,), where=100, microkernel="F32) IGEMM", facts=(), **trailer):
        runs = [
            run(
                delegate(
                    kernel(f"Convolution (NHWC, {microkernel} #1", 1000 * conv),
                    kernel("Add (ND) #1", 50_000),
                ),
                op("where.self_out", 1000 * where),
                **dict(facts),
            )
            for conv in convs
        ]
        number = len(list(folder.iterdir()))
        labels = {"device": device, **trailer.pop("labels", {})}
        data = trace_bytes(*runs, labels=labels, **{"capture_id": f"{number:032x}", **trailer})
        path = folder / f"{number:04}.etdump.gz"
        path.write_bytes(gzip.compress(data))
        return path

    add.folder = folder
    return add


@pytest.fixture
def upload(uploads):
    """Add one process's trace of the given runs."""

    def upload(device, *runs, labels=(), **trailer):
        number = len(list(uploads.folder.iterdir()))
        facts = {"labels": {"device": device, **dict(labels)}, "capture_id": f"{number:032x}"}
        return write_trace(uploads.folder / f"{number}.etdump", *runs, **facts | trailer)

    return upload


@pytest.fixture(scope="session")
def monitored(tmp_path_factory):
    """Unpacks a fleet from the real monitor, with made-up times: 2.0 and 2.1 on six phones."""
    folder = tmp_path_factory.mktemp("monitored")
    for archive in (ROOT / "tests" / "fleets").glob("*.tar.xz"):
        shutil.unpack_archive(archive, folder, filter="data")
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "a [fleet]*" / "device=wrong"  # neither a pattern nor a partition


@pytest.fixture
def fleet(uploads, out):
    def analyse(*by, top=20):
        export([uploads.folder], out, Processes(1))
        return analyse_fleet(out, by or ["device"], top)

    return analyse
