"""Export one layer of SmolLM2's shape with each fault of the findings for LLMs, and without.

usage: export_llm_faults.py OUT_DIR   (needs torch and executorch, with flatc on PATH)

llm_savings.py sets each estimated saving against the gain from one of these models to another.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "models"))
from export_llamas import export

SIZES = {"dim": 576, "hidden_dim": 1536, "n_heads": 9, "n_kv_heads": 3}
SIZES |= {"n_layers": 1, "vocab_size": 8192}
MODELS = {
    "plain": {"context": 2048},
    "short": {"context": 256},
    "fused": {"context": 2048, "fused": True},
    "quantised": {"context": 2048, "fused": True, "quantised": True},
    "static": {"context": 2048, "fused": True, "dynamic": False},
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, options in MODELS.items():
        export(folder / name, SIZES, **options)
