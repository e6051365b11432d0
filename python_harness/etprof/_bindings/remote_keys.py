"""The Remote Config keys, as schemas/remote_config.yaml declares them for Java and Python."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from etprof._project import SOURCES
from etprof._yaml import load_yaml


class RemoteKey(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    key: str = Field(pattern=r"^[a-z_][a-z0-9_]*$", max_length=256)
    type: Literal["boolean", "integer", "number", "choice", "list", "time"]
    default: str = Field(pattern=r"^[\w.]*$")
    description: str = Field(max_length=100)
    min: int = 0
    max: int = 0
    choices: tuple[str, ...] = ()


class _Schema(BaseModel):
    model_config = ConfigDict(extra="forbid")

    keys: dict[str, RemoteKey]


def load_remote_keys(root: Path = SOURCES) -> dict[str, RemoteKey]:
    """Return the keys by their short names, such as `sample_rate`."""
    return load_yaml(root / "schemas" / "remote_config.yaml", "list of keys", _Schema).keys
