import gzip

import pytest

from etprof._commands.fleet.analysis import analyse_fleet
from etprof._commands.fleet.export import export
from etprof._commands.fleet.workers import Processes
from support.traces import delegate, kernel, op, run, trace_bytes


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
def out(tmp_path):
    return tmp_path / "a [fleet]*" / "device=wrong"  # neither a pattern nor a partition


@pytest.fixture
def fleet(uploads, out):
    def analyse(*by, top=20):
        export([uploads.folder], out, Processes(1))
        return analyse_fleet(out, by or ["device"], top)

    return analyse
