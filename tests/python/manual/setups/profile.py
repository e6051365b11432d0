import shutil
from pathlib import Path

from support.paths import MODELS
from support.traces import op, run, write_trace


def prepare(request):
    shutil.copy(MODELS / "mixed_xnnpack.pte", "model.pte")
    shutil.copy(MODELS / "mixed_xnnpack.npz", "inputs.npz")
    shutil.copy(MODELS / "masked.pte", "dynamic.pte")
    in_the_app = run(op("mul", 5000), shapes=((1,), (1, 32), (1, 32)))
    write_trace(Path("field.etdump"), *[in_the_app] * 3)
    return {"1,2,4": "1,2"}
