"""Where the tests find their files."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
MODELS = ROOT / "tests" / "models"
TRACES = ROOT / "tests" / "traces"
