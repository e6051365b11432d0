"""Exports that a check of one output on a first run would misjudge. See tiny_exports.py."""

import copy

import numpy as np
import torch
from torch import nn, randn
from torch.ao.quantization.fx._decomposed import quantized_decomposed_lib  # noqa: F401

WIDTH, PLACES = 64, 40


class Decay(nn.Module):
    """Its second run depends on a buffer that starts at 1."""

    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(WIDTH, WIDTH)
        self.register_buffer("last", torch.zeros(4, WIDTH))
        self.register_buffer("gain", torch.ones(1))

    def forward(self, x):
        y = self.fc(x)
        result = y + self.gain * self.last
        self.last.copy_(y)
        self.gain.mul_(0.99)
        return result


class CachedAttention(nn.Module):
    """At position 0 the softmax has one choice, so errors in the keys do not show."""

    def __init__(self):
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.register_buffer("keys", torch.zeros(PLACES, WIDTH))
        self.register_buffer("values", torch.zeros(PLACES, WIDTH))
        with torch.no_grad():
            self.key.weight[:, 0] = 10

    def forward(self, x, position):
        self.keys.index_copy_(0, position, self.key(x))
        self.values.index_copy_(0, position, self.value(x))
        hidden = torch.arange(PLACES) > position
        return (self.query(x) @ self.keys.T).masked_fill(hidden, -1e9).softmax(-1) @ self.values


class WritesItsInput(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(WIDTH, WIDTH)

    def forward(self, x, cache):
        cache.copy_(self.fc(x))
        return x.sum(-1)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRU(WIDTH, WIDTH)

    def forward(self, x):
        return self.cell(x)[0]


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.usual, self.rare = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        return torch.cond(x.sum() < 1000, self.usual, self.rare, (x,))


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class QuantisedAroundErf(nn.Module):
    """XNNPACK has no erf, and takes no 16-bit integers, so their rounding stays outside it."""

    def __init__(self, is_quantised):
        super().__init__()
        self.shift, self.is_quantised = nn.Parameter(torch.linspace(0, 1, WIDTH)), is_quantised

    def forward(self, x):
        x = x.erf()
        if self.is_quantised:
            operators, grid = torch.ops.quantized_decomposed, (0.01, 0, -999, 999, torch.int16)
            x = operators.dequantize_per_tensor(operators.quantize_per_tensor(x, *grid), *grid)
        return x + self.shift


def token(position):
    return randn(1, WIDTH).index_fill(1, torch.tensor([0]), 0), torch.tensor([position])


def write_all(folder, save):
    rows = [(randn(4, WIDTH),) for _ in range(4)]
    save(folder, "decay", Decay(), rows)
    save(folder, "writes_input", WritesItsInput(), [(x, randn(4, WIDTH)) for (x,) in rows])
    save(folder, "all_nan", Function(lambda x: torch.log(-x.abs() - 1)), rows)
    branches = Function(lambda x: torch.cond(x.sum() > 0, lambda t: t * 2, lambda t: t.sin(), (x,)))
    save(folder, "branches", branches, rows)
    save(folder, "gated", Gated(), rows)
    save(folder, "gru", Recurrent(), [(x[:2, None].contiguous(),) for (x,) in rows])
    doubled = ({0: 2 * torch.export.Dim("half", max=8)},)
    save(folder, "doubled", nn.ReLU(), rows, dynamic_shapes=doubled)
    save(folder, "erf", QuantisedAroundErf(False), rows)
    save(folder, "erf_int16", QuantisedAroundErf(True), rows)

    save(folder, "cached", CachedAttention(), [token(0) for _ in range(4)])
    (folder / "sentences" / "first").mkdir(parents=True)
    for position in range(25):
        arrays = (each.numpy() for each in token(position))
        np.savez(folder / "sentences" / "first" / f"{position}.npz", *arrays)

    norm = Function(lambda x: x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6))
    full = nn.Sequential(nn.Linear(WIDTH, 32), nn.ReLU(), nn.Linear(32, 32), norm, nn.Linear(32, 8))
    full[2].weight.data *= 1500
    save(folder, "full", full, rows)
    save(folder, "half", copy.deepcopy(full).half(), [(x.half(),) for (x,) in rows])
