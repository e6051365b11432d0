"""What a tuning can try."""

from dataclasses import dataclass

from etprof._pytorch.recipe import Call, Recipe

#: The exact rewrites that can make a model faster, and what each is called in the results.
EXACT = {
    "plain_attention": "plain attention",
    "fused_gelu": "fused GELU",
    "drop_expands": "no needless expand",
    "fold_constants": "folded constants",
}


@dataclass(frozen=True)
class Quantisation:
    name: str
    call: Call
    #: The kinds of layer that it can leave out.
    layers: tuple[str, ...]
    #: The kind of operator that it speeds up, if any.
    speeds_up: str | None = None
    #: It is kept too if it only makes the file smaller.
    shrinks: bool = False
    calibrates: bool = False


CONVOLUTIONS = Quantisation(
    "int8 convolutions",
    Call("quantise_convolutions"),
    ("convolution", "add"),
    "convolution",
    calibrates=True,
)
LINEAR = Quantisation("int8 linear layers", Call("quantise_linear"), ("linear",), "matmul")
LOW_BIT = Quantisation(
    "4-bit linear layers", Call("quantise_linear", bits=4), ("linear",), "matmul", shrinks=True
)
EMBEDDINGS = Quantisation(
    "int8 embeddings", Call("quantise_embeddings"), ("embedding",), shrinks=True
)

#: It changes no speed, but lets the quantiser see more layers.
LINEAR_LAYERS = Call("linear_layers")

# Ranges are measured before anything else is rounded, and int8 takes what 4 bits left.
_ORDER = [
    *((name, None) for name in (*EXACT, LINEAR_LAYERS.name)),
    *((each.call.name, each.call.bits) for each in (CONVOLUTIONS, LOW_BIT, LINEAR, EMBEDDINGS)),
]


def combine(recipe: Recipe, calls: Recipe) -> Recipe:
    """Steps are tried in the order of their gain, but always applied in the same order."""
    return tuple(sorted({*recipe, *calls}, key=lambda call: _ORDER.index((call.name, call.bits))))
