"""The steps that a job is made of: their one definition.

`dev.etprof.runner` and `cpp/job` each take them in order, and stop at the first that fails.
`tests/python/measure/test_contract.py` checks that both reply alike. A new step is a class
here and a case in each runner; a new measurement is mostly a new list of the old steps.

A job has a line for each step: the class's name in lower case, a space, and its fields as in a
URL's query, where a tuple repeats its name. The file `replies` answers each line with a query of
its own, and ends with `finished`. A step that fails replies `error`, and `culprit` if an invocation
was running. A step's files begin with its place in the job and a dot.
"""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal
from urllib.parse import urlencode


@dataclass(frozen=True)
class Step:
    def line(self) -> str:
        fields = [
            (name, os.fsencode(item) if isinstance(item, str) else int(item))
            for name, value in asdict(self).items()
            for item in (value if isinstance(value, tuple) else (value,))
        ]
        return f"{type(self).__name__.lower()} {urlencode(fields)}\n"


@dataclass(frozen=True)
class Begin(Step):
    """Replies `token`, so that no earlier job's replies can pass for these."""

    token: str
    timeout_s: int  #: a runner ends itself soon after, even if the harness is gone


@dataclass(frozen=True)
class Pin(Step):
    """Keep this thread, and those that it starts later, on these cores."""

    cores: tuple[int, ...]


@dataclass(frozen=True)
class Start(Step):
    """Load the runtime, and then these libraries in order. Replies `ns`."""

    libraries: tuple[str, ...]
    labels: tuple[str, ...]  #: KEY=VALUE, for traces


@dataclass(frozen=True)
class Status(Step):
    """Replies `text`, which is empty if the system has no such file."""

    path: str  #: in /proc
    reset_peak: bool  #: first, where the system allows it


@dataclass(frozen=True)
class Load(Step):
    """Replies `ns` and `threads`. The one thread pool is resized only while no model is loaded."""

    model: str  #: its name in later steps
    path: str
    data: tuple[str, ...]
    methods: tuple[str, ...]
    threads: int


@dataclass(frozen=True)
class Unload(Step):
    model: str


@dataclass(frozen=True)
class Invocation(Step):
    """Name a method with its inputs, in place of any so named. The model may be loaded later."""

    name: str
    model: str
    method: str
    values: tuple[str, ...]  #: as values.py spells them
    tensors: str  #: a file of their bytes


@dataclass(frozen=True)
class Run(Step):
    """Run once. Replies `ns`."""

    invocation: str


@dataclass(frozen=True)
class Outputs(Step):
    """Of the invocation's last run. Replies `values`, with the file `tensors`."""

    invocation: str


@dataclass(frozen=True)
class Rehearse(Step):
    """Run once, unless the last run was so slow that cold caches would not show."""

    invocation: str


@dataclass(frozen=True)
class WarmUp(Step):
    """Go on from the last run until the times settle. Replies `runs` and `settled`."""

    invocation: str
    min_ns: int
    max_ns: int


@dataclass(frozen=True)
class Time(Step):
    """Run the invocations in short turns. Writes `INDEX.times` for each: little-endian int64."""

    invocations: tuple[str, ...]
    min_runs: int
    max_runs: int
    max_ns: int
    rehearsed: bool  #: whether to rehearse an invocation that follows something else


@dataclass(frozen=True)
class Feeder(Step):
    """Name a way of calling a language model. The model must be loaded, and may be loaded again."""

    name: str
    model: str
    method: str
    embedding: str  #: A method that turns ids into the first input; or empty.
    encoder: str  #: An invocation whose result is the second input; or empty.
    positions: Literal["none", "start", "each"]  #: With none, each call takes all tokens so far.
    piece: int  #: The most tokens for one call.
    padded_to: int  #: Zeros fill a static input to this length.


@dataclass(frozen=True)
class Generate(Step):
    """Feed a language model a prompt, and then its own likeliest tokens.

    Replies `tokens`. Writes `0.times`: how long each took. The first time covers the encoder and
    the prefill. The runs are tagged `encoder`, `prefill`, `decode` and `probe`.
    """

    prefill: str  #: A feeder, as `decode` is.
    decode: str
    prompt: str  #: Ids, as `spaced` writes them.
    start: int  #: The prompt's position in the cache.
    tokens: int  #: The most to generate.
    stop: str = ""  #: Ids that end the reply, and are its last token.
    probes: str = ""  #: Positions at which to take one more step each, for a trace.


@dataclass(frozen=True)
class Score(Step):
    """Feed a language model a window of text, and score what it predicts after each token.

    Writes `scores`, as little-endian float64. Each prediction has the log-probability of the token
    that really follows. With a reference it has three more: the reference's log-probability, the
    KL divergence from the reference, and the rank from 0 of the reference's likeliest token.
    """

    feeder: str
    #: How many rows of logits may be held at once. It is 1 if a call returns only its last token's.
    rows: int
    tokens: str  #: Ids, as `spaced` writes them.
    first: int  #: The place of the first token whose prediction is scored.
    classes: int  #: How many of a row's logits belong to the vocabulary.
    reference: str = ""  #: Another model's feeder, which goes through the window in step.
    reference_rows: int = 0
    reference_file: str = ""  #: In its place, a file with a row of logits for each prediction.
    reference_offset: int = 0  #: In bytes.
    reference_dtype: int = 0  #: ExecuTorch's code.


@dataclass(frozen=True)
class Record(Step):
    """Switch profiling on, with a new, empty capture."""

    capture_bytes: int = 256 << 20


@dataclass(frozen=True)
class Trace(Step):
    """Switch profiling off, and write the capture to the file `etdump`."""


def spaced(numbers: Sequence[int]) -> str:
    return " ".join(map(str, numbers))
