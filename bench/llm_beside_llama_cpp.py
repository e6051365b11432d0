"""Set .pte files beside llama.cpp's Q4_0, Q4_K_M and Q8_0 of the same model.

usage: llm_beside_llama_cpp.py quality|speed LLAMA_CPP_BIN FOLDER TEXT TOKENIZER MODEL.pte...
       (FOLDER is what llm_to_gguf.py wrote for that text; run it with the harness's Python)

Quality is the KL divergence from the float model, over the second half of each window of 512
tokens. Speed is of a prompt of 128 tokens and 64 steps after it, with the .pte's context. The sides
take turns, and each figure is the median of the rounds. Memory is the whole process's peak.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from etprof._devices.interface import Device
from etprof._devices.select import select_device
from etprof._devices.setup import Setup
from etprof._measure.generation import Generator, LanguageModel, load_language_model, make_request
from etprof._measure.scoring import score_text
from etprof._measure.text import TextWindows
from etprof._measure.tokenizer import load_tokenizer
from etprof_dev.bench.figures import interleave, middle, ratios

KINDS = ("Q4_0", "Q4_K_M", "Q8_0")
WINDOW, PROMPT, STEPS, ROUNDS = 512, 128, 64, 5
MIB = 1 << 20


@dataclass(frozen=True)
class Speed:
    prefill: float
    decode: float
    peak_bytes: int


def run(*command: object) -> str:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def quantised(tools: Path, folder: Path) -> list[Path]:
    files = [folder / f"{kind}.gguf" for kind in KINDS]
    for file in files:
        if not file.exists():
            run(tools / "llama-quantize", folder / "F32.gguf", file, file.stem, 1)
    return files


def our_quality(
    device: Device, folder: Path, text: TextWindows, models: list[LanguageModel]
) -> None:
    reference = folder / "reference.npy"
    count = len(np.load(reference, mmap_mode="r"))
    for model in models:
        with TemporaryDirectory() as scratch:
            windows = list(text)[:count]
            score = score_text(
                device,
                model,
                windows,
                Path(scratch),
                reference=reference,
                second_half=True,
                threads=1,
            )
        found = score.against
        assert found and found.kl_interval
        half = (found.kl_interval[1] - found.kl_interval[0]) / 2
        print(
            f"| {model.model.name} | {model.model.stat().st_size / MIB:.1f} "
            f"| {found.kl:.4f} ± {half:.4f} | {found.top1:.1%} | {score.perplexity:.2f} "
            f"| {found.reference_perplexity:.2f} |",
            flush=True,
        )


def llama_cpp_quality(tools: Path, folder: Path, text: Path) -> None:
    count = len(np.load(folder / "reference.npy", mmap_mode="r"))
    base = folder / "base.kld"
    perplexity = [tools / "llama-perplexity", "-f", text, "-c", WINDOW, "-b", WINDOW, "-t", 1]
    perplexity += ["--chunks", count, "--kl-divergence-base", base]
    if not base.exists():
        run(*perplexity, "-m", folder / "F32.gguf")
    for file in quantised(tools, folder):
        said = run(*perplexity, "-m", file, "--kl-divergence")
        kl, top1, own, floats = (
            re.findall(rf"{label}\s*:\s*([\d.]+)", said)[-1]
            for label in (r"Mean\s+KLD", "Same top p", r"Mean PPL\(Q\)", r"Mean PPL\(base\)")
        )
        print(
            f"| {file.stem} | {file.stat().st_size / MIB:.1f} | {float(kl):.4f} "
            f"| {float(top1):.1f}% | {float(own):.2f} | {float(floats):.2f} |",
            flush=True,
        )


def llama_cpp_speed(tools: Path, file: Path, context: int, threads: int) -> Speed:
    command = [tools / "llama-batched-bench", "-m", file, "-c", context, "-t", threads]
    command += ["-npp", PROMPT, "-ntg", STEPS, "-npl", 1, "--output-format", "jsonl"]
    # Its prefill may call MKL, which has threads of its own.
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*map(str, command)], env=environment, text=True, **pipes) as process:
        said = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    found = json.loads(re.findall(r'\{"n_kv_max.*\}', said)[-1])
    return Speed(found["speed_pp"], found["speed_tg"], usage.ru_maxrss << 10)


def our_speed(generator: Generator, model: LanguageModel, threads: int) -> Speed:
    found = generator.measure(make_request(model, PROMPT, STEPS + 1, threads=threads), repeats=1)
    assert found.memory and found.decode_tokens_per_s is not None
    peak = found.memory.peak_bytes + found.memory.runtime_bytes
    return Speed(float(found.prefill_tokens_per_s[0]), float(found.decode_tokens_per_s[0]), peak)


def speed(device: Device, tools: Path, folder: Path, models: list[LanguageModel]) -> None:
    print("| File | Threads | Prefill | Decode | Decode, over the first file's | Peak MiB |")
    for threads in (1, 2):
        with TemporaryDirectory() as scratch:
            sides: dict[str, Callable[[], Speed]] = {}
            for index, model in enumerate(models):
                (own := Path(scratch, str(index))).mkdir()
                generator = Generator(device, model, own)
                sides[model.model.name] = partial(our_speed, generator, model, threads)
            for file in quantised(tools, folder):
                context = models[0].llm.context
                sides[file.stem] = partial(llama_cpp_speed, tools, file, context, threads)
            found = interleave(sides, ROUNDS)
        first = [each.decode for each in found[models[0].model.name]]
        for name, rounds in found.items():
            decode = [each.decode for each in rounds]
            ratio, (low, high) = middle(ratios(decode, first))
            print(
                f"| {name} | {threads} | {median(each.prefill for each in rounds):.0f} "
                f"| {median(decode):.1f} | {ratio:.2f} ({low:.2f} to {high:.2f}) "
                f"| {median(each.peak_bytes for each in rounds) / MIB:.0f} |",
                flush=True,
            )


def main(what: str, tools: Path, folder: Path, text: Path, tokenizer: Path, *files: Path) -> None:
    device = select_device("host", Setup())
    device.prepare()
    models = [load_language_model(file) for file in files]
    if what == "quality":
        print("| File | MiB | KL | Top-1 | Perplexity | In float |")
        our_quality(device, folder, TextWindows(text, load_tokenizer(tokenizer), WINDOW), models)
        llama_cpp_quality(tools, folder, text)
    else:
        speed(device, tools, folder, models)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
