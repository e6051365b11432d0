"""The files that a tuning leaves."""

import shutil
from contextlib import ExitStack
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
        record = tuned.with_suffix(".etrecord")
        with ExitStack() as files:
            shutil.copyfile(tuned, files.enter_context(atomic_path(self.model)))
            if record.exists():
                shutil.copyfile(record, files.enter_context(atomic_path(self.etrecord)))
            script = files.enter_context(atomic_path(self.script))
            script.write_text(script_for(export, recipe, self.model), "utf-8")
        if not record.exists():
            self.etrecord.unlink(missing_ok=True)  # an old one would be read as this model's
