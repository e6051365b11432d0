import shutil

from support.paths import MODELS


def prepare(request):
    for suffix in ".pte", ".etrecord":
        shutil.copy(MODELS / f"llama_custom{suffix}", f"llama{suffix}")
