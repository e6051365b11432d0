"""Set `etprof llm` against ExecuTorch's own LLM runner, and measure what profiling adds to a step.

usage: llm.py MODEL.pte tokenizer.json [ROUNDS]
       (set ETPROF_TORCH_PYTHON; run it with the harness's Python)

The targets: a decode rate of at least 0.97 of that runner's, and at most 1.02 times the time of a
step at depth 1,024 with profiling on. Each is the median ratio of rounds taken in turns, on one
thread, with its quartiles.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from etprof._build.toolchain.torch_python import require_torch_python
from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup
from etprof._measure import steps
from etprof._measure.generation import Generator, LanguageModel, load_language_model, make_request
from etprof._measure.script import Reply
from etprof_dev.bench.figures import interleave, middle, ratios

DEPTH = 1024


def show(what: str, rounds: list[float], absolute: str) -> None:
    value, (low, high) = middle(rounds)
    print(f"{what}: {value:.3f} ({low:.3f} to {high:.3f}); {absolute}", flush=True)


def ask(peer: "subprocess.Popen[str]") -> dict[str, int]:
    assert peer.stdin and peer.stderr
    print(file=peer.stdin, flush=True)
    said = next(line for line in peer.stderr if line.startswith("etprof:"))
    stats: dict[str, int] = json.loads(said.removeprefix("etprof:"))
    return stats


def decode_rates(
    model: LanguageModel, tokenizer: str, generators: dict[str, Generator], rounds: int
) -> None:
    python = require_torch_python(None, "This benchmark")
    command = [python, Path(__file__).with_name("llm_peer.py"), model.model, tokenizer]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=nowhere, stderr=pipe, text=True) as peer:
        first = ask(peer)
        request = make_request(model, first["prompt"], first["steps"] + 1, threads=1)

        def theirs() -> float:
            stats = ask(peer)
            return 1000 * stats["steps"] / stats["ms"]

        def ours(generator: Generator) -> float:
            rates = generator.measure(request, repeats=1).decode_tokens_per_s
            assert rates is not None
            return float(rates[0])

        subjects = {name: partial(ours, generator) for name, generator in generators.items()}
        rates = interleave({"theirs": theirs, **subjects}, rounds)
    for name in generators:
        absolute = f"{median(rates[name]):.1f} against {median(rates['theirs']):.1f} tokens/s"
        show(
            f"Decode rate, {name}, over ExecuTorch's",
            ratios(rates[name], rates["theirs"]),
            absolute,
        )


def profiling_cost(model: LanguageModel, name: str, generator: Generator, rounds: int) -> None:
    request = make_request(model, 1, 3, DEPTH, threads=1)
    step = generator.generate_step(request)
    process = generator.launcher.begin(request.threads, 3600)
    generator.add_load(process, request)
    generator.add_fill(process, DEPTH)
    process.add(step)

    def profiled() -> Reply:
        process.add(steps.Record())
        reply = process.add(step)
        process.add(steps.Trace())
        return reply

    # Short turns, since a machine's speed drifts by more than the target within a second.
    replies = interleave({"on": profiled, "off": partial(process.add, step)}, rounds)
    with generator.launcher.running(process):
        on, off_ns = ([median(each.times()[1:]) for each in side] for side in replies.values())
    absolute = f"{median(on) / 1e6:.2f} against {median(off_ns) / 1e6:.2f} ms"
    show(f"A step at depth {DEPTH:,}, {name}, on over off", ratios(on, off_ns), absolute)


def main(path: str, tokenizer: str, rounds: str = "15") -> None:
    model = load_language_model(Path(path))
    with TemporaryDirectory() as scratch:
        generators = {}
        for runtime in Runtime:
            host = select_device("host", Setup(runtime))
            host.prepare()
            generators[runtime.value] = Generator(host, model, Path(scratch))
        decode_rates(model, tokenizer, generators, int(rounds))
        for name, generator in generators.items():
            profiling_cost(model, name, generator, 30 * int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
