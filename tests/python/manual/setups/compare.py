import shutil
from pathlib import Path

from support.paths import MODELS, TRACES
from support.sized_samples import three_sizes


def prepare(request):
    three_sizes().rename("samples")
    shutil.copy(MODELS / "long10.pte", "old.pte")
    shutil.copy(MODELS / "long60.pte", "new.pte")
    for folder in map(Path, ("old-traces", "new-traces")):
        folder.mkdir()
        shutil.copy(TRACES / "runtime" / "add.etdump", folder)
    Path("suite.yaml").write_text("tests: [{model: old.pte, inputs: samples, runs: 3}]")
    request.getfixturevalue("monkeypatch").setattr(
        "etprof._measure.comparing.compare.HOST_TIME_LIMIT_S", 0
    )
