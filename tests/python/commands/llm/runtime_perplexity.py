"""Print a model's perplexity as ExecuTorch's own Python runtime gives it.

usage: runtime_perplexity.py MODEL.pte WINDOWS.json   (a list of lists of ids)
"""

import json
import math
import sys
from pathlib import Path

import torch
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401 (the llama:: kernels)
from executorch.kernels import quantized  # noqa: F401 (the quantised embedding)
from executorch.runtime import Runtime

forward = Runtime.get().load_program(sys.argv[1]).load_method("forward")
losses = []
for window in json.loads(Path(sys.argv[2]).read_text()):
    for position, token in enumerate(window[:-1]):
        (logits,) = forward.execute([torch.tensor([[token]]), torch.tensor([position])])
        losses.append(-float(logits.flatten().double().log_softmax(0)[window[position + 1]]))
print(math.exp(sum(losses) / len(losses)))
