import shutil
from pathlib import Path

from support.paths import MODELS
from support.sized_samples import three_sizes


def prepare(request):
    """The page's own models differ by 30%. These differ by more, so that noise decides nothing."""
    three_sizes().rename("samples")
    shutil.copy(MODELS / "long10.pte", "old.pte")
    shutil.copy(MODELS / "long60.pte", "new.pte")
    Path("main").mkdir()
    shutil.copy(MODELS / "long10.pte", "main/model.pte")
    shutil.copy(MODELS / "long60.pte", "model.pte")
