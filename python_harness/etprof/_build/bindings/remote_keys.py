"""The Remote Config keys, as schemas/remote_config.yaml declares them for Java and Python."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from etprof._base.project import SOURCES
from etprof._base.yaml import load_yaml

SCHEMA = "schemas/remote_config.yaml"


class RemoteKey(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    key: str = Field(pattern=r"^[a-z_][a-z0-9_]*$", max_length=256)
    type: Literal["boolean", "integer", "number", "choice", "list", "time"]
    default: str = Field(pattern=r"^[\w.]*$")
    description: str = Field(max_length=100)
    min: int = 0
    max: int = 0
    choices: tuple[str, ...] = ()

    @property
    def expected(self) -> str:
        """What a value must be, for messages."""
        span = f"from {self.min} to {self.max}"
        return {
            "boolean": "true or false",
            "integer": str(self.min) if self.min == self.max else f"a whole number {span}",
            "number": f"a number {span}",
            "choice": " or ".join(self.choices),
            "list": "names without folders, between commas",
            "time": "a UTC time like 2030-01-31T18:00:00Z",
        }[self.type]


class _Schema(BaseModel):
    model_config = ConfigDict(extra="forbid")

    keys: dict[str, RemoteKey]


def load_remote_keys(path: Path = SOURCES / SCHEMA) -> dict[str, RemoteKey]:
    """Return the keys by their short names, such as `sample_rate`."""
    return load_yaml(path, "list of keys", _Schema).keys


def remote_keys_context(path: Path) -> dict[str, object]:
    return {"keys": [(name.upper(), key) for name, key in load_remote_keys(path).items()]}
