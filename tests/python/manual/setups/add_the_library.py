import shutil

from support.paths import ROOT


def prepare(request):
    shutil.copy(ROOT / "tests" / "formats" / "trace" / "v1-monitor.etdump", "shop.etdump")
