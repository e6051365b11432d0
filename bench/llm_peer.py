"""For llm.py: ExecuTorch's own LLM runner generates once for each line that it is sent."""

import ctypes
import json
import sys
from pathlib import Path

import executorch

PROMPT = "Once upon a time, in a small village by the sea, there lived an old fisherman who"


def tell(stats):
    found = {
        "prompt": stats.num_prompt_tokens,
        "steps": stats.num_generated_tokens,  # it leaves out the prefill's token
        "ms": stats.inference_end_ms - stats.first_token_ms,
    }
    print(f"\netprof:{json.dumps(found)}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    # Loaded after PyTorch, XNNPACK binds to its `cpuinfo_isa`, and decodes with slow SSE kernels.
    ctypes.CDLL(str(Path(executorch.__path__[0], "lib", "libexecutorch_backend_xnnpack.so")))
    import torch
    from executorch.extension.llm import custom_ops
    from executorch.extension.llm.runner import GenerationConfig, TextLLMRunner
    from executorch.extension.pybindings import portable_lib
    from executorch.kernels import quantized  # noqa: F401 - registers the kernels

    # Importing the module that loads these would bring in PyTorch's whole compiler.
    torch.ops.load_library(Path(custom_ops.__file__).with_name("libcustom_ops_aot_lib.so"))
    portable_lib._unsafe_reset_threadpool(1)
    runner = TextLLMRunner(*sys.argv[1:])
    for _ in sys.stdin:
        runner.reset()
        config = GenerationConfig(echo=False, max_new_tokens=64, temperature=0.0)
        runner.generate(PROMPT, config, stats_callback=tell)
