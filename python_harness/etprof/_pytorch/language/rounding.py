"""Rounding a matrix to one of XNNPACK's two formats, with as little harm to its results as we can.

Weights are symmetric: 8 bits with a step for each row, or 4 bits with a step for each 32 columns.
A linear layer's input is rounded to 8 bits too, as it comes, with a range for each token.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from etprof._pytorch.formats import GROUP, LEAST_STEP
from etprof._pytorch.rewriting.balancing import best_balance, largest_weights, row_weights

#: The steps that are tried for a group, as its largest weight divided by these.
_TOPS = (6.5, 7.0, 7.5, 8.0, 8.5, 9.0, 10.0)
#: Rows are independent. Taking this many at a time bounds the memory that a vocabulary needs.
_ROWS = 4096
#: How many columns are rounded before their errors are passed to all later columns at once.
_BLOCK = 32
#: Added to the inputs' variances, as a share of each and of their median. A few thousand tokens
#: show correlations that other text does not have.
_DAMPING = 0.05


@dataclass(frozen=True)
class Rounded:
    """A layer that computes `((x - centre) / balance) @ (codes * steps).T + offset`."""

    bits: int
    codes: Tensor  #: int8, [rows, columns]
    steps: Tensor  #: [rows, groups]
    balance: Tensor | None = None
    centre: Tensor | None = None
    offset: Tensor | None = None

    def weight(self) -> Tensor:
        """In the balanced columns."""
        return (self.codes.view(*self.steps.shape, -1) * self.steps[..., None]).flatten(1)

    def linear(self, x: Tensor, bias: Tensor | None, *, round_input: bool = True) -> Tensor:
        x = x if self.centre is None else x - self.centre
        x = x if self.balance is None else x / self.balance
        x = _round_tokens(x) if round_input else x
        return torch.nn.functional.linear(x, self.weight(), self.bias(bias))

    def bias(self, own: Tensor | None) -> Tensor | None:
        if own is None or self.offset is None:
            return self.offset if own is None else own
        return own + self.offset

    def lookup(self, ids: Tensor) -> Tensor:
        flat = ids.flatten()
        rows = replace(self, codes=self.codes[flat], steps=self.steps[flat]).weight()
        return (rows if self.balance is None else rows / self.balance).view(*ids.shape, -1)


@dataclass(frozen=True)
class Matrix:
    """A weight that is to be rounded."""

    weight: Tensor
    bits: int
    #: Tokens are looked up in it too, so its values must stay near the original ones.
    is_table: bool = False


def round_table(table: Tensor, bits: int) -> Rounded:
    """For a table that is only looked up, where no error can make up for another."""
    importance = torch.ones(table.shape[1])
    steps = torch.cat([_best_steps(rows, bits, importance) for rows in table.split(_ROWS)])
    codes = _nearest(table.reshape(*steps.shape, -1), steps[..., None], bits)
    return Rounded(bits, codes.flatten(1).to(torch.int8), steps)


def round_linears(matrices: Sequence[Matrix], given: Tensor, exact: Tensor) -> list[Rounded]:
    """Round the layers that share an input. Each row of `given` and `exact` is a token.

    `given` is the input after the earlier layers were rounded, and `exact` is the float model's.
    The weights are first moved to undo as much of that difference as a linear layer can.
    """
    counts = row_weights(exact)
    centre = _centre(exact, counts)
    x = (given if centre is None else given - centre) * counts
    moments = x.T @ x / len(x)
    variances = moments.diag().clone()
    floor = variances.median().clamp(min=1e-6 * float(variances.mean()) + LEAST_STEP)
    moments.diagonal().add_(_DAMPING * (variances + floor))

    # The columns with the largest inputs go first, while most others can still take their errors.
    order = variances.argsort(descending=True)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(moments[order][:, order].double()))
    spread = torch.linalg.cholesky(inverse, upper=True).float()
    # The variance of each input that the columns after it cannot stand in for.
    remaining = spread.diag()[order.argsort()] ** -2

    undo = None
    if given is not exact:
        drift = ((exact - given) * counts).T @ x / len(x)
        undo = (drift[:, order] @ inverse.float())[:, order.argsort()]
    weights = [(matrix.weight, matrix.bits) for matrix in matrices]
    balance = best_balance(weights, x, variances + floor * _DAMPING, remaining, worth_it=0.95)
    scale = torch.ones_like(variances) if balance is None else balance

    def round_rows(rows: Tensor, matrix: Matrix) -> tuple[Tensor, Tensor]:
        rows = (rows if undo is None or matrix.is_table else rows + rows @ undo) * scale
        steps = _best_steps(rows, matrix.bits, remaining / scale**2)
        return _compensate(rows, steps, matrix.bits, order, spread * scale[order]), steps

    rounded = []
    for matrix in matrices:
        parts = [round_rows(rows, matrix) for rows in matrix.weight.split(_ROWS)]
        codes, steps = map(torch.cat, zip(*parts, strict=True))
        offset = None if centre is None else matrix.weight @ centre
        rounded.append(Rounded(matrix.bits, codes, steps, balance, centre, offset))
    return rounded


def _centre(inputs: Tensor, counts: Tensor) -> Tensor | None:
    """The mean input, if it is most of every token. It then uses up the input's 8 bits."""
    shares = counts**2 / (counts**2).sum()
    mean = (inputs * shares).sum(0)
    return mean if mean.square().sum() > 0.5 * (inputs.square() * shares).sum() else None


def _best_steps(rows: Tensor, bits: int, importance: Tensor) -> Tensor:
    largest = largest_weights(rows, bits)
    if bits == 8:
        return (largest / 127).clamp(min=LEAST_STEP)
    groups, importance = rows.reshape(len(rows), -1, GROUP), importance.view(-1, GROUP)
    # The file holds these steps as bfloat16.
    tried = torch.stack([largest / top for top in _TOPS]).clamp(min=LEAST_STEP).bfloat16().float()
    errors = [
        _nearest(groups, steps, 4).mul_(steps).sub_(groups).square_().mul_(importance).sum(-1)
        for steps in tried[..., None]
    ]
    return tried.gather(0, torch.stack(errors, -1).argmin(-1)[None])[0]


def _nearest(values: Tensor, steps: Tensor, bits: int) -> Tensor:
    return (values / steps).round_().clamp_(*((-127, 127) if bits == 8 else (-8, 7)))


def _compensate(rows: Tensor, steps: Tensor, bits: int, order: Tensor, spread: Tensor) -> Tensor:
    """The codes by GPTQ (Frantar et al. 2022): the columns that are not yet rounded make up for
    each one's error. `spread` is the Cholesky factor of the inverse of the inputs' moments."""
    columns = rows.T[order].contiguous()
    column_steps = steps.T.contiguous().unbind()
    groups = (order // (rows.shape[1] // steps.shape[1])).tolist()
    passed_on = spread / spread.diag()[:, None]
    codes = torch.empty_like(columns, dtype=torch.int8)
    for first in range(0, len(columns), _BLOCK):
        last = min(first + _BLOCK, len(columns))
        for index in range(first, last):
            column, step = columns[index], column_steps[groups[index]]
            codes[index] = code = _nearest(column, step, bits)
            column.addcmul_(code, step, value=-1)  # It now holds its own error.
            columns[index + 1 : last].addr_(passed_on[index, index + 1 : last], column, alpha=-1)
        columns[last:].addmm_(passed_on[first:last, last:].T, columns[first:last], alpha=-1)
    return codes[order.argsort()].T.contiguous()


def _round_tokens(x: Tensor) -> Tensor:
    low, high = x.amin(-1, keepdim=True).clamp(max=0), x.amax(-1, keepdim=True).clamp(min=0)
    step = ((high - low) / 255).clamp(min=LEAST_STEP)
    zero = (-low / step).round()
    return (x / step).round_().add_(zero).clamp_(0, 255).sub_(zero).mul_(step)
