"""Measuring how fast a language model replies, with its loop on the device."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from etprof._analysis.stats import median
from etprof._devices.interface import Device
from etprof._measure import steps
from etprof._measure.arrays import Array
from etprof._measure.conditions import Conditions
from etprof._measure.language_model import ENCODER, LanguageModel, load_language_model
from etprof._measure.launcher import Launcher, Process
from etprof._measure.memory import Memory, memory_between
from etprof._measure.plan import DEFAULT_TIMEOUT_S
from etprof._measure.requests import (
    Request,
    decoder_prompt,
    encoder_inputs,
    make_request,
    random_ids,
)
from etprof._measure.script import Reply

__all__ = [
    "Generated",
    "Generator",
    "LanguageModel",
    "Request",
    "load_language_model",
    "make_request",
]

#: A step makes thousands of events, and all steps are alike.
_PROFILED_TOKENS = 33
_CAPTURE_BYTES = 64 << 20
_PROBED_POSITIONS = 8
_PROBES_EACH = 5
#: Probes read the cache, which must first be filled: untouched memory would read too quickly.
_FILL_S = 10.0


@dataclass(frozen=True)
class Generated:
    """A request's repeats in one process, with profiling off."""

    request: Request
    threads: int  #: How many were really used.
    start_up_ns: int
    load_ns: int
    tokens: tuple[int, ...]
    times_ns: Array  #: By repeat and token. The first token's time is the prefill's.
    memory: Memory | None

    @property
    def has_ended(self) -> bool:
        """Whether the model ended the reply itself."""
        return self.tokens[-1] in self.request.stop

    @property
    def ttft_ns(self) -> Array:
        """The time to the first token. Like the rates, it has an entry for each repeat."""
        return self.times_ns[:, 0]

    @property
    def prefill_tokens_per_s(self) -> Array:
        return 1e9 * len(self.request.prompt) / self.ttft_ns

    @property
    def decode_tokens_per_s(self) -> Array | None:
        """None if the reply has only one token."""
        later = self.times_ns[:, 1:]
        return 1e9 / later.mean(axis=1) if later.size else None


class Generator:
    """A language model that is staged on a prepared device.

    Each call starts a new process, and raises JobError on any failure.
    """

    def __init__(self, device: Device, model: LanguageModel, scratch: Path) -> None:
        self._model = model
        self._llm = model.llm
        self.launcher = Launcher(device, {model.model: model.calls()}, scratch)

    def conditions(self) -> Conditions:
        return self.launcher.conditions()

    def measure(
        self, request: Request, repeats: int, timeout_s: float = DEFAULT_TIMEOUT_S
    ) -> Generated:
        """One generation warms the model up and gives the tokens. The repeats are timed."""
        process = self.launcher.begin(request.threads, timeout_s)
        before = process.status(reset_peak=True)
        load = self.add_load(process, request)
        loaded = process.status()
        self.add_fill(process, request.depth)
        step = self.generate_step(request)
        first = process.add(step)
        statuses = before, loaded, process.status()
        timed = [process.add(step) for _ in range(repeats)]
        with self.launcher.running(process):
            # A model with recurrent state can end each repeat at another token.
            times = [reply.times() for reply in timed]
            shortest = min(map(len, times))
            return Generated(
                request,
                load.number("threads"),
                process.start_up_ns(),
                load.number("ns"),
                tuple(map(int, first.text("tokens").split())),
                np.stack([each[:shortest] for each in times]),
                memory_between(*(status.text("text") for status in statuses)),
            )

    def profile(self, measured: Generated, timeout_s: float = DEFAULT_TIMEOUT_S) -> Path:
        """A trace of the same request, then of single steps at positions across the context."""
        request, furthest = measured.request, self._furthest_probe(measured)
        step = replace(self.generate_step(request), tokens=min(request.tokens, _PROFILED_TOKENS))
        positions = np.unique(np.linspace(0, furthest, _PROBED_POSITIONS).astype(int))
        probes = positions.repeat(_PROBES_EACH).tolist() if furthest else []
        process = self.launcher.begin(request.threads, timeout_s)
        self.add_load(process, request)
        self.add_fill(process, furthest)
        # The first profiled runs size the recorder's buffers. A new capture discards them.
        process.add(steps.Record(_CAPTURE_BYTES))
        process.add(replace(step, tokens=min(step.tokens, 2)))
        process.add(steps.Record(_CAPTURE_BYTES))
        process.add(replace(step, probes=steps.spaced(probes)))
        trace = process.add(steps.Trace())
        with self.launcher.running(process):
            return trace.file("etdump")

    def add_load(self, process: Process, request: Request) -> Reply:
        """Add the steps that `generate_step` depends on, and return the load's reply."""
        model, encoder = self._model, self._llm.encoder
        load = process.add(model.load_step(self.launcher, "llm", request.threads))
        if encoder:
            inputs = encoder_inputs(model, request)
            process.add(self.launcher.invocation(ENCODER, "llm", encoder.method, inputs))
        process.add(model.prefill_feeder("prefill", "llm"))
        process.add(model.decode_feeder("decode", "llm"))
        return load

    def add_fill(self, process: Process, depth: int) -> None:
        """Put `depth` tokens into the cache, if there is one."""
        if depth and self._llm.cached:
            earlier = steps.spaced(random_ids(self._llm, depth, "depth"))
            process.add(steps.Generate("prefill", "decode", earlier, start=0, tokens=1))

    def generate_step(self, request: Request) -> steps.Generate:
        """It can be repeated: a cache is written by position, and masked beyond it."""
        llm = self._llm
        earlier = () if llm.cached else random_ids(llm, request.depth, "depth")
        return steps.Generate(
            "prefill",
            "decode",
            prompt=steps.spaced([*earlier, *decoder_prompt(llm, request.prompt)]),
            start=request.depth - len(earlier),
            tokens=request.tokens,
            stop=steps.spaced(request.stop),
        )

    def _furthest_probe(self, measured: Generated) -> int:
        """As far as the cache can be filled in a few seconds."""
        llm, request = self._llm, measured.request
        if not llm.cached:
            return 0
        used = request.depth + len(decoder_prompt(llm, request.prompt)) + len(measured.tokens) - 1
        # An encoder's rate says nothing about how fast the decoder fills its cache.
        rates = measured.decode_tokens_per_s if llm.encoder else measured.prefill_tokens_per_s
        affordable = max(used, 0 if rates is None else int(_FILL_S * median(rates)))
        padding = 1 if llm.dynamic else llm.tokens_per_call
        return max(request.depth, min(affordable, llm.context - padding if llm.context else used))
