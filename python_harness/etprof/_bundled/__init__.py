"""The demo's model and the default suite. The files are copies from tests/models."""

from pathlib import Path

_FOLDER = Path(__file__).parent

DEMO_MODEL = _FOLDER / "encoder_xnnpack.pte"
DEMO_INPUTS = _FOLDER / "encoder_xnnpack.npz"
#: What a job runs first, to start the runtime.
PRIMER = _FOLDER / "add.pte"
#: 400 tiny operators, on which the recorder's own cost shows.
CHAIN = _FOLDER / "chain400.pte"
DEFAULT_SUITE = _FOLDER / "suite.yaml"
