import shutil
from pathlib import Path

from support.paths import ROOT


def prepare(request):
    shutil.unpack_archive(ROOT / "tests" / "fleets" / "other_phones.tar.xz", filter="data")
    Path("other_phones").rename("uploads")
