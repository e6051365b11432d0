"""What each run of a language model did: take part of a prompt or make a token, and where."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from etprof._analysis.times.counted import count_runs
from etprof._analysis.times.profile import Profile
from etprof._trace.arrays import Array
from etprof._trace.facts import Context

if TYPE_CHECKING:
    from etprof._model.llm import Llm

#: The phases, which are also the tags that name them. A probe is a decode step at a far position
#: that was run only to be charted.
PREFILL, DECODE, PROBE = "prefill", "decode", "probe"


@dataclass(frozen=True, eq=False)
class LlmSteps:
    """Each array has an entry for each of a profile's runs."""

    phase: Array  #: It is "" where it is unknown.
    tokens: Array  #: How many the run was given, or 0 if that is unknown.
    position: Array  #: How many had been given before it, or -1 if that is unknown.
    #: Nobody stated the positions, so they were counted from the start of each prompt.
    counted: bool


def read_steps(profile: Profile, llm: Llm | None) -> LlmSteps | None:
    """None unless the model, the tags or the shapes show that a language model ran."""
    runs, stored = profile.runs, profile.capture.contexts if profile.capture else ()
    if not len(runs) or not (llm or _looks_like_one(profile)):
        return None
    name = profile.method.method if profile.method else ""
    by_method = {llm.prefill: PREFILL, llm.decode: DECODE} if llm else {}
    only = by_method.get(name, "") if len(by_method) == 2 else ""
    # A run with no context has the index -1, and so takes the last entry.
    phase = np.array([*(_phase(context, only) for context in stored), only], object)[runs.context]
    tokens = np.array([*map(tokens_of, stored), 0])[runs.context]
    if llm and not llm.cached:
        # Each call takes all the tokens so far, so a step is a call with one more than the last.
        grew = np.diff(tokens, prepend=-1) == 1
        tagged = np.array([*(c.tag in (PREFILL, DECODE, PROBE) for c in stored), False])
        phase = np.where(grew & ~tagged[runs.context], DECODE, phase)
        return LlmSteps(phase, tokens, np.where(phase == PREFILL, 0, tokens - 1), counted=False)
    if (runs.position >= 0).any():
        return LlmSteps(phase, tokens, runs.position, counted=False)
    prompts = count_runs([c for c in profile.contexts if _phase(c, only) == PREFILL])
    sampled = profile.capture is not None and profile.capture.sample_rate < 1
    has_every_prompt = bool(prompts and prompts.runs == (phase == PREFILL).sum() and not sampled)
    position = _count_positions(phase, tokens, runs.sequence, has_every_prompt)
    if llm and llm.context:
        position[position >= llm.context] = -1
    return LlmSteps(phase, tokens, position, counted=True)


def tokens_of(context: Context) -> int:
    first = context.shapes[0] if context.shapes else None
    return first[1] if first and len(first) > 1 else 0


def method_contexts(profile: Profile) -> list[Context]:
    """The contexts of all the method's runs, even if the profile covers only one group."""
    capture = profile.capture
    if capture is None:
        return []
    return [
        context
        for context in capture.contexts
        if context.method >= 0 and capture.methods[context.method] == profile.method
    ]


def _phase(context: Context, only: str) -> str:
    if context.tag in (PREFILL, DECODE, PROBE):
        return context.tag
    return only or {0: "", 1: DECODE}.get(tokens_of(context), PREFILL)


def _looks_like_one(profile: Profile) -> bool:
    contexts = method_contexts(profile)
    if (profile.runs.position >= 0).any() or {PREFILL, DECODE} <= {c.tag for c in contexts}:
        return True
    shapes = {context.shapes for context in contexts if context.shapes is not None}
    counts = {tokens_of(context) for context in contexts} - {0}
    fitting = {((1, n), position) for n in counts for position in ((1,), (n,))}
    return len(counts) > 1 and 1 in counts and shapes <= fitting


def _count_positions(phase: Array, tokens: Array, sequence: Array, has_every_prompt: bool) -> Array:
    """If the trace has every prompt, then each run that it lacks was a single step."""
    positions = np.full(len(phase), -1)
    position, last_phase, last_number = -1, "", -1
    for run, (now, count, number) in enumerate(zip(phase, tokens, sequence, strict=True)):
        missing = number - last_number - 1
        if number == 0:
            position = 0 if now == PREFILL else -1
        elif missing < 0 or (missing and not has_every_prompt):
            position = -1
        elif now == PREFILL and (missing or last_phase == DECODE):
            position = 0
        elif position >= 0:
            position += missing
        if now not in (PREFILL, DECODE) or not count:
            position = -1
        positions[run] = position
        position += count if position >= 0 else 0
        last_phase, last_number = now, number
    return positions
