"""Finding the layers to leave out of a quantisation, so that the outputs keep within a bound."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from torch.export import ExportedProgram

from etprof._analysis.accuracy.agreement import accuracy
from etprof._pytorch.rewriting.graphs import Sample
from etprof._pytorch.simulation import LayerError, Outputs, Simulation, outputs

#: The worst samples decide whether a bound holds, so the layers are ranked on those.
_RANKED_SAMPLES = 2
#: A quantisation of less than this share of the work that it could take is not worth lowering.
_LEAST_SHARE = 0.25


@dataclass(frozen=True)
class Case:
    inputs: Sample
    expected: Outputs


def sqnrs_db(program: ExportedProgram, cases: Sequence[Case]) -> list[float]:
    found = outputs(program, (case.inputs for case in cases))
    return [
        accuracy([("", case.expected, actual)]).sqnr_db
        for case, actual in zip(cases, found, strict=True)
    ]


def layers_to_skip(
    original: ExportedProgram,
    build: Callable[[tuple[str, ...]], ExportedProgram],
    skip: tuple[str, ...],
    kinds: Sequence[str],
    cases: Sequence[Case],
    bound_db: float,
) -> tuple[str, ...] | None:
    """`skip` and the most harmful layers of those `kinds`, or None if too few would remain.

    Layers' noises roughly add up, which tells how many to take. A simulation then checks it.
    """
    ours: list[LayerError] = []
    while min(found := sqnrs_db(program := build(skip), cases)) < bound_db:
        if not ours:
            order = sorted(range(len(cases)), key=found.__getitem__)
            worst = [cases[index] for index in order[:_RANKED_SAMPLES]]
            ours = Simulation(original, program).errors([case.inputs for case in worst], kinds)
            # Ranking runs the model once for each layer, so earlier steps' are taken together.
            without_ours = build(tuple(dict.fromkeys((*skip, *(layer.name for layer in ours)))))
            others_noise = fmean(10 ** (-each / 10) for each in sqnrs_db(without_ours, worst))
        noise = others_noise + sum(layer.noise for layer in ours if layer.name not in skip)
        # Where ids differ there is no figure to go by, so the noise is halved.
        allowed = noise * 10 ** ((min(found) - bound_db) / 10) if min(found) > -100 else noise / 2
        skip += _cheapest([layer for layer in ours if layer.name not in skip], noise - allowed)
        remaining = sum(layer.work for layer in ours if layer.name not in skip)
        is_little = remaining < _LEAST_SHARE * sum(layer.work for layer in ours)
        if not remaining or (is_little and len(skip) > 1):
            return None
    return skip


def _cheapest(ranked: Sequence[LayerError], noise: float) -> tuple[str, ...]:
    """Layers that make this much noise together, for little work. At least one, if there is any."""
    chosen: list[LayerError] = []
    for layer in sorted(ranked, key=lambda layer: -layer.noise / max(layer.work, 1)):
        chosen.append(layer)
        noise -= layer.noise
        if noise <= 0:
            break
    # A small layer may have been taken before one that would have been enough alone.
    for layer in sorted(chosen, key=lambda layer: layer.noise)[:-1]:
        if noise + layer.noise <= 0:
            chosen.remove(layer)
            noise += layer.noise
    return tuple(layer.name for layer in ranked if layer in chosen)
