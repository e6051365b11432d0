import shutil
from pathlib import Path

from support.paths import ROOT


def prepare(request):
    shutil.unpack_archive(ROOT / "tests" / "fleets" / "planted.tar.xz", filter="data")
    Path("planted").rename("uploads")
    request.getfixturevalue("monkeypatch").setenv("ETPROF_CACHE", str(Path("cache").absolute()))
    # The tests of buckets have a server. Here a folder stands for one, and its uploads are old.
    return {"s3://my-bucket/": "", "28d": "2020-01-01"}
