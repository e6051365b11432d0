"""Measuring a language model, with its loop on the device."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from etprof._analysis.export_files import export_files
from etprof._analysis.stats import median
from etprof._base.errors import EtprofError
from etprof._devices.interface import Device
from etprof._devices.libraries import calls_of
from etprof._measure import steps
from etprof._measure.arrays import Array
from etprof._measure.conditions import Conditions
from etprof._measure.launcher import Launcher
from etprof._measure.memory import Memory, memory_between
from etprof._measure.plan import DEFAULT_DECODED, DEFAULT_PROMPT, DEFAULT_TIMEOUT_S, MAX_TOKENS
from etprof._model.files import ModelFiles
from etprof._model.llm import Llm, read_llm
from etprof._model.program import read_program
from etprof._model.storage import read_data_index

#: A step makes thousands of events, and all steps are alike.
_PROFILED_TOKENS = 33
_CAPTURE_BYTES = 64 << 20
_PROBED_POSITIONS = 8
_PROBES_EACH = 3
#: Probes read the cache, which must first be filled: untouched memory would read too quickly.
_FILL_S = 10.0


@dataclass(frozen=True)
class LanguageModel:
    model: Path
    data: tuple[Path, ...]
    files: ModelFiles
    llm: Llm


@dataclass(frozen=True)
class Request:
    prompt: tuple[int, ...]
    tokens: int  #: to generate, of which the prefill gives the first
    depth: int  #: how many tokens the model has been given before the prompt
    threads: int  #: 0 leaves it to the library


@dataclass(frozen=True)
class Generated:
    """A request's repeats in one process, with profiling off."""

    request: Request
    threads: int  #: really used
    start_up_ns: int
    load_ns: int
    tokens: tuple[int, ...]
    times_ns: Array  #: by repeat and token. The first token's is the prefill
    memory: Memory | None

    @property
    def ttft_ns(self) -> Array:
        """For each repeat, as the rates are."""
        return self.times_ns[:, 0]

    @property
    def prefill_tokens_per_s(self) -> Array:
        return 1e9 * len(self.request.prompt) / self.ttft_ns

    @property
    def decode_tokens_per_s(self) -> Array | None:
        """None if only one token was asked for."""
        later = self.times_ns[:, 1:]
        return 1e9 / later.mean(axis=1) if later.size else None


def load_language_model(
    model: Path, data: Sequence[Path] = (), etrecord: Path | None = None
) -> LanguageModel:
    program = read_program(model)
    llm = read_llm(program)
    for file in data:
        read_data_index(file)
    return LanguageModel(model, tuple(data), export_files(program, etrecord), llm)


def make_request(
    model: LanguageModel,
    prompt: int | Sequence[int] | None = None,
    tokens: int | None = None,
    depth: int = 0,
    threads: int = 0,
) -> Request:
    """`prompt` is ids, or how many to draw at random. What is not given is made to fit."""
    llm = model.llm
    room = (llm.context or MAX_TOKENS) - depth
    if prompt is None:
        prompt = max(1, min(DEFAULT_PROMPT, room - tokens if tokens else room // 2))
    length = prompt if isinstance(prompt, int) else len(prompt)
    tokens = tokens or max(1, min(DEFAULT_DECODED, room - length))
    padding = -length % llm.tokens_per_call if llm.cached and not llm.dynamic else 0
    if length + max(tokens, padding) > room:
        padded = f" (padded to {length + padding:,})" if padding else ""
        raise EtprofError(
            f"{model.model}: a depth of {depth:,}, a prompt of {length:,}{padded} and {tokens:,} "
            f"new tokens are past its context of {room + depth:,}. Ask for fewer, or export it "
            "with a longer context."
        )
    ids = _random_ids(llm, length, "prompt") if isinstance(prompt, int) else tuple(prompt)
    if strange := [token for token in ids if not 0 <= token < llm.vocabulary]:
        raise EtprofError(
            f"{model.model}: the prompt has the id {strange[0]}, and its vocabulary has 0 to "
            f"{llm.vocabulary - 1}. Use this model's ids and tokenizer."
        )
    return Request(ids, tokens, depth, threads)


def _random_ids(llm: Llm, count: int, seed: str) -> tuple[int, ...]:
    """The same on every computer and version of Python."""
    draw = random.Random(seed).random
    return tuple(int(draw() * llm.vocabulary) for _ in range(count))


class Generator:
    """A language model that is staged on a prepared device. Each call starts a new process, and
    raises JobError on any failure."""

    def __init__(self, device: Device, model: LanguageModel, scratch: Path) -> None:
        self._model = model
        self._llm = llm = model.llm
        self._methods = dict.fromkeys(filter(None, (llm.embedding, llm.prefill, llm.decode)))
        calls = calls_of(model.files.program, self._methods)
        self.launcher = Launcher(device, {model.model: calls}, scratch)

    def conditions(self) -> Conditions:
        return self.launcher.conditions()

    def measure(
        self, request: Request, repeats: int, timeout_s: float = DEFAULT_TIMEOUT_S
    ) -> Generated:
        """One generation warms the model up and gives the tokens. The repeats are timed."""
        process = self.launcher.begin(request.threads, timeout_s)
        before = process.status(reset_peak=True)
        load = process.add(self.load_step(request))
        loaded = process.status()
        for step in self.fill_steps(request.depth):
            process.add(step)
        first = process.add(self.generate_step(request))
        statuses = before, loaded, process.status()
        timed = [process.add(self.generate_step(request)) for _ in range(repeats)]
        with self.launcher.running(process):
            return Generated(
                request,
                load.number("threads"),
                process.start_up_ns(),
                load.number("ns"),
                tuple(map(int, first.text("tokens").split())),
                np.stack([reply.times() for reply in timed]),
                memory_between(*(status.text("text") for status in statuses)),
            )

    def profile(self, measured: Generated, timeout_s: float = DEFAULT_TIMEOUT_S) -> Path:
        """A trace of the same request, then of single steps at positions across the context."""
        request = measured.request
        request = replace(request, tokens=min(request.tokens, _PROFILED_TOKENS))
        reach = self._reach(measured)
        process = self.launcher.begin(request.threads, timeout_s)
        record = steps.Record(_CAPTURE_BYTES)
        # The first profiled runs size the recorder's buffers. A new capture discards them.
        rehearsal = self.generate_step(replace(request, tokens=min(request.tokens, 2)))
        for step in (self.load_step(request), *self.fill_steps(reach), record, rehearsal, record):
            process.add(step)
        process.add(self.generate_step(request))
        positions = np.unique(np.linspace(0, reach, _PROBED_POSITIONS).astype(int)) if reach else ()
        for position in [*positions] * _PROBES_EACH:
            process.add(self._probe_step(int(position)))
        trace = process.add(steps.Trace())
        with self.launcher.running(process):
            return trace.file("etdump")

    def load_step(self, request: Request) -> steps.Load:
        model = self._model
        return self.launcher.load("llm", model.model, model.data, self._methods, request.threads)

    def fill_steps(self, depth: int) -> list[steps.Generate]:
        """What puts `depth` tokens into the cache, if there is one."""
        if not (depth and self._llm.cached):
            return []
        return [self.generate_step(Request(_random_ids(self._llm, depth, "depth"), 1, 0, 0))]

    def generate_step(self, request: Request) -> steps.Generate:
        """It can be repeated: a cache is written by position, and masked beyond it."""
        llm = self._llm
        earlier = () if llm.cached else _random_ids(llm, request.depth, "depth")
        padded_to = 0 if llm.dynamic else llm.tokens_per_call
        return steps.Generate(
            model="llm",
            prompt=steps.spaced([*earlier, *request.prompt]),
            start=request.depth - len(earlier),
            tokens=request.tokens,
            prefill=llm.prefill,
            decode=llm.decode,
            embedding=llm.embedding or "",
            positions="each" if llm.position_per_token else "start" if llm.cached else "none",
            piece=llm.tokens_per_call,
            prefill_padded_to=padded_to,
            decode_padded_to=padded_to if llm.decode == llm.prefill else 0,
            prefill_tag="prefill",
            decode_tag="decode",
        )

    def _probe_step(self, position: int) -> steps.Generate:
        step = self.generate_step(Request((0,), 1, position, 0))
        return replace(
            step, prefill=step.decode, prefill_padded_to=step.decode_padded_to, prefill_tag="probe"
        )

    def _reach(self, measured: Generated) -> int:
        """The furthest position to probe: as far as the cache can be filled in a few seconds."""
        llm, request = self._llm, measured.request
        if not llm.cached:
            return 0
        used = request.depth + len(request.prompt) + request.tokens - 1
        affordable = max(used, int(_FILL_S * median(measured.prefill_tokens_per_s)))
        padding = 1 if llm.dynamic else llm.tokens_per_call
        return max(request.depth, min(affordable, llm.context - padding if llm.context else used))
