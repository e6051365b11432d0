"""What a tuning can try."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from etprof._pytorch.facts import Layer
from etprof._pytorch.recipe import Call, Recipe


@dataclass(frozen=True)
class Rewrite:
    """A call in `etprof.rewrites`, and what the search knows about it."""

    name: str  #: as the results show it
    call: Call
    #: The kinds of layer that it quantises, the one with weights first. None if it is exact.
    layers: tuple[str, ...] = ()
    #: The kind of operator that it speeds up, as a profile names it.
    speeds_up: str | None = None
    #: It is worth trying if it takes this share of the weights, or of the multiplications.
    least_weights: float = 0.02
    least_multiplications: float = 0.05

    @property
    def is_exact(self) -> bool:
        return not self.layers

    def skipping(self, names: Iterable[str]) -> "Rewrite":
        skip = tuple(dict.fromkeys((*self.call.skip, *names)))
        return replace(self, call=replace(self.call, skip=skip))

    def takes(self, layers: Sequence[Layer]) -> list[Layer]:
        return [
            each for each in layers if each.kind in self.layers and each.name not in self.call.skip
        ]

    def is_worth_trying(self, layers: Sequence[Layer]) -> bool:
        """By counts and not by a profile, so that a busy machine gives the same answer."""
        taken = self.takes(layers)
        weights = sum(each.weights for each in taken) / (sum(each.weights for each in layers) or 1)
        work = sum(each.multiplications for each in taken)
        work /= sum(each.multiplications for each in layers) or 1
        return bool(taken) and (weights >= self.least_weights or work >= self.least_multiplications)


EXACT = (
    Rewrite("plain attention", Call("plain_attention")),
    Rewrite("fused GELU", Call("fused_gelu")),
    Rewrite("no needless expand", Call("drop_expands")),
    Rewrite("folded constants", Call("fold_constants")),
)
CONVOLUTIONS = Rewrite(
    "int8 convolutions", Call("quantise_convolutions"), ("convolution", "add"), "convolution"
)
LINEAR = Rewrite("int8 linear layers", Call("quantise_linear"), ("linear",), "matmul")
EMBEDDINGS = Rewrite("int8 embeddings", Call("quantise_embeddings"), ("embedding",))
LOW_BIT = Rewrite(
    "4-bit linear layers",
    Call("quantise_linear", bits=4),
    ("linear",),
    least_weights=0.2,
    least_multiplications=0.5,
)
INT8 = (CONVOLUTIONS, LINEAR, EMBEDDINGS)

#: It lets the quantiser see more layers, and goes into a recipe only with that.
LINEAR_LAYERS = Call("linear_layers")

# Ranges are measured before anything else is rounded, and int8 takes what 4 bits left.
_ORDER = [
    (call.name, call.bits)
    for call in (
        *(each.call for each in EXACT),
        LINEAR_LAYERS,
        *(each.call for each in (CONVOLUTIONS, LOW_BIT, LINEAR, EMBEDDINGS)),
    )
]


def combine(recipe: Recipe, calls: Iterable[Call]) -> Recipe:
    """Whenever a step was tried, the calls are applied in one order."""
    every = {*recipe, *calls}
    if any(call.name == LINEAR.call.name for call in every):
        every.add(LINEAR_LAYERS)
    return tuple(sorted(every, key=lambda call: _ORDER.index((call.name, call.bits))))


def with_rewrites(recipe: Recipe, rewrites: Iterable[Rewrite]) -> Recipe:
    return combine(recipe, (rewrite.call for rewrite in rewrites))
