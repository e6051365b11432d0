import shutil
from pathlib import Path

import numpy as np

from support.paths import MODELS


def prepare(request):
    shutil.copytree(MODELS / "accuracy", ".", dirs_exist_ok=True)
    shutil.copy("cache_faulty.pte", "cache_new.pte")
    Path("talks/greeting").mkdir(parents=True)
    for run in range(4):
        np.savez(f"talks/greeting/{run}.npz", input0=np.ones((1, 4), np.float32), input1=[run])
    monkeypatch = request.getfixturevalue("monkeypatch")
    monkeypatch.setattr("etprof._measure.comparing.compare.HOST_TIME_LIMIT_S", 0)
