"""Rewrites that make an exported PyTorch program faster on ExecuTorch's XNNPACK backend.

Each takes a `torch.export.ExportedProgram` and leaves it as it is. It returns a new one, or the
same one if there was nothing to rewrite. This module needs PyTorch and ExecuTorch, and none of
etprof's own dependencies.
"""

from etprof._pytorch.exports import load, read_inputs
from etprof._pytorch.lowering import lower
from etprof._pytorch.rewriting.attention import plain_attention
from etprof._pytorch.rewriting.convolutions import quantise_convolutions
from etprof._pytorch.rewriting.folding import fold_constants
from etprof._pytorch.rewriting.gelu import fused_gelu
from etprof._pytorch.rewriting.products import drop_expands, linear_layers
from etprof._pytorch.rewriting.quantising import quantise_embeddings, quantise_linear

__all__ = [
    "drop_expands",
    "fold_constants",
    "fused_gelu",
    "linear_layers",
    "load",
    "lower",
    "plain_attention",
    "quantise_convolutions",
    "quantise_embeddings",
    "quantise_linear",
    "read_inputs",
]
