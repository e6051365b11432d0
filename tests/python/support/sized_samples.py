"""Samples for the models long10, long13 and long60, which differ only on the last."""

from pathlib import Path

import numpy as np


def three_sizes():
    folder = Path("sizes")
    folder.mkdir()
    for name, rows in ("a", 8), ("b", 64), ("c", 256):
        np.save(folder / f"{name}.npy", np.random.default_rng(rows).random((rows, 16), np.float32))
    return folder
