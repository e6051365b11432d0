import shutil

from support.paths import MODELS, TRACES


def prepare(request):
    shutil.copy(MODELS / "mixed_xnnpack.pte", "model.pte")
    shutil.copy(TRACES / "runtime" / "mixed_xnnpack.etdump", "trace.etdump")
