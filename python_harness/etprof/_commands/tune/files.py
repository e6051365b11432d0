"""The files that a tuning leaves."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from etprof._base.files import atomic_path
from etprof._commands.tune.script import script_for
from etprof._pytorch.recipe import Recipe


@dataclass(frozen=True)
class Products:
    model: Path

    @property
    def etrecord(self) -> Path:
        return self.model.with_suffix(".etrecord")

    @property
    def script(self) -> Path:
        """Not plain .py, which beside model.pte is likely the model's own source."""
        return self.model.with_suffix(".tune.py")

    def write(self, tuned: Path, export: Path, recipe: Recipe) -> None:
        """No old file is replaced until all the new ones are whole."""
        with (
            atomic_path(self.model) as model,
            atomic_path(self.etrecord) as etrecord,
            atomic_path(self.script) as script,
        ):
            shutil.copyfile(tuned, model)
            shutil.copyfile(tuned.with_suffix(".etrecord"), etrecord)
            script.write_text(script_for(export, recipe, self.model), "utf-8")
