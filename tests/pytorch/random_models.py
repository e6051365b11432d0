"""Run under PyTorch's Python: small random models with state, and a check of their tuned forms.

usage: random_models.py export|check FOLDER SEEDS...

It imports nothing of etprof's, so that a fault there cannot hide itself. The check runs the model's
own source and ExecuTorch's own Python runtime, on a longer sequence than any that `tune` saw.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

WIDTH, ROWS, PLACES = 64, 8, 24
CHECKED_RUNS = 300


class RandomModel(nn.Module):
    """It returns boxes in pixels and scores in one tensor, and writes to its second input."""

    def __init__(self, seed):
        super().__init__()
        torch.manual_seed(seed)
        draw = random.Random(seed)
        self.memory = ("decay", "ring", "sum")[seed % 3]
        self.decay, self.box_scale = draw.uniform(0.8, 0.99), 10 ** draw.uniform(2, 3)
        self.first, self.store, self.mix, self.note = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.boxes, self.scores = nn.Linear(WIDTH, 4), nn.Linear(WIDTH, 12)
        places = [PLACES] if self.memory == "ring" else []
        self.register_buffer("state", torch.randn(*places, ROWS, WIDTH))
        self.register_buffer("place", torch.tensor([3]))
        # One layer is fragile. Its large weights meet a channel that is always zero.
        fragile = (self.store, self.note, self.scores, self.mix)[seed % 4]
        with torch.no_grad():
            self.first.bias[0] = -1000
            self.store.weight[0] = self.store.bias[0] = self.mix.weight[0] = self.mix.bias[0] = 0
            self.state[..., 0] = 0
            fragile.weight[1:, 0] = draw.uniform(5, 30)
        self.bound_db = draw.choice([24, 27, 30])
        self.eval()

    def forward(self, x, notes):
        x = self.first(x).relu()
        if self.memory == "ring":
            self.state.index_copy_(0, self.place, self.store(x)[None])
            self.place.copy_((self.place + 1) % PLACES)
            recalled = self.state.mean(0)
        else:
            self.state.copy_(
                self.state * (self.decay if self.memory == "decay" else 1) + self.store(x)
            )
            recalled = self.state / (1 + self.state.abs().mean())
        notes.copy_(notes / 4 + self.note(x))
        y = self.mix(x + recalled)
        return torch.cat([self.boxes(y) * self.box_scale, self.scores(y)], -1)[None]


def inputs():
    return torch.randn(ROWS, WIDTH), torch.randn(ROWS, WIDTH)


def export(folder, seed):
    model = RandomModel(seed)
    torch.export.save(torch.export.export(model, inputs()), folder / f"{seed}.pt2")
    # Even seeds give single runs, and odd ones sequences.
    names = [f"{a}/{b}" for a in "ab" for b in range(30)] if seed % 2 else range(8)
    for name in names:
        path = folder / str(seed) / f"{name}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, *(each.numpy() for each in inputs()))
    return model.bound_db


@torch.no_grad()
def check(folder, seed):
    """The lowest SQNR of any run, for each part. An error is set against the part's mean power, or
    the run's own if that is larger."""
    from executorch.runtime import Runtime

    model = RandomModel(seed)
    torch.manual_seed(1000 + seed)
    program = Runtime.get().load_program(folder / f"{seed}.pte")
    method = program.load_method("forward")
    pairs = {"notes": [], "boxes": [], "scores": []}
    for _ in range(CHECKED_RUNS):
        x, notes = inputs()
        found_notes, found = (each.clone() for each in method.execute([x, notes.clone()]))
        wanted = model(x, notes)
        pairs["notes"].append((notes, found_notes))
        pairs["boxes"].append((wanted[..., :4], found[..., :4]))
        pairs["scores"].append((wanted[..., 4:], found[..., 4:]))
    lowest = {}
    for part, runs in pairs.items():
        power = torch.stack([wanted.square().mean() for wanted, _ in runs])
        error = torch.stack([(wanted - found).square().mean() for wanted, found in runs])
        lowest[part] = float(
            (10 * torch.log10(power.clamp(min=power.mean()) / (error + 1e-30))).min()
        )
    return lowest


if __name__ == "__main__":
    action, folder = {"export": export, "check": check}[sys.argv[1]], Path(sys.argv[2])
    results = {seed: action(folder, int(seed)) for seed in sys.argv[3:]}
    (folder / f"{sys.argv[1]}.json").write_text(json.dumps(results))
