"""Whatever `tune` writes meets its bound on a long sequence, by a check that is not its own."""

import json
import os

from commands.tune.tuning import tune
from support.paths import ROOT

SCRIPT = ROOT / "tests" / "pytorch" / "random_models.py"
SEEDS = [str(seed) for seed in range(int(os.environ.get("ETPROF_TEST_TUNE_SEEDS", "3")))]


def test_tuned_models_keep_their_bounds(pytorch, run_with_pytorch, tmp_path):
    run_with_pytorch(SCRIPT, "export", tmp_path, *SEEDS)
    bounds = json.loads((tmp_path / "export.json").read_text())
    float_shares = []
    for seed, bound in bounds.items():
        options = ["-o", tmp_path / f"{seed}.pte", "--min-sqnr", bound, "--format", "json"]
        result = tune(tmp_path / f"{seed}.pt2", tmp_path / seed, *options)
        float_shares.append(json.loads(result.stdout)["float_share"])
    run_with_pytorch(SCRIPT, "check", tmp_path, *SEEDS)
    found = json.loads((tmp_path / "check.json").read_text())
    print(bounds, found, float_shares)
    assert not {seed: parts for seed, parts in found.items() if min(parts.values()) < bounds[seed]}
    # To quantise nothing would pass too, and so would models without a fragile layer.
    assert sum(0 < share < 0.8 for share in float_shares) >= 2 / 3 * len(SEEDS)
