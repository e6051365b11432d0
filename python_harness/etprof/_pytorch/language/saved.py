"""Rounded layers on disk, so that an interrupted run goes on where it stopped."""

import hashlib
from collections import UserDict
from collections.abc import Iterable
from pathlib import Path

import torch

from etprof._base.files import atomic_path
from etprof._pytorch.language.rounding import Rounded


class SavedRoundings(UserDict[str, Rounded]):
    """Starts with those of `names` that the folder holds, and saves each one that is added."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        super().__init__()
        self._folder = folder
        for name in names:
            if self._file(name).exists():
                self.data[name] = Rounded(**torch.load(self._file(name), weights_only=True))

    def __setitem__(self, name: str, rounded: Rounded) -> None:
        with atomic_path(self._file(name)) as path, path.open("wb") as file:
            torch.save(vars(rounded), file)
        self.data[name] = rounded

    def _file(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.pt"
