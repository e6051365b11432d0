import shutil

from support.sample_traces import LAYERS, LAYERS_FILES


def prepare(request):
    shutil.copy(LAYERS, "run.etdump")
    for path in LAYERS_FILES.values():
        shutil.copy(path, f"model{path.suffix}")
