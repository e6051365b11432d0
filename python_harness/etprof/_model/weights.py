"""A whole model's weights, and those that it stores more than once."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from etprof._base.filetypes import HEAD_BYTES, FileType, sniff
from etprof._model.bundled import program_inside
from etprof._model.program import Program
from etprof._model.storage import Weight, mapped, read_data_index

#: Who uses what a backend stored under a key, if only that backend can tell what for.
NAMED = "named data"

# Small tensors are often equal by chance, such as the ones of a norm.
_SMALLEST_COPY = 4096
_SAMPLE, _CHUNK = 256, 1 << 22

Item = TypeVar("Item")


def weights_of(program: Program) -> list[Weight]:
    """Each once, however many methods use it."""
    named = [Weight(NAMED, span.size, span.start) for span in program.named_data.values()]
    used = [weight for method in program.methods.values() for weight in method.weights]
    return list({weight.place: weight for weight in (*named, *used) if weight.size}.values())


def stored_twice(program: Program, data: Sequence[Path] = ()) -> list[list[Weight]]:
    """Each set of weights that have the same bytes in different places. Raises EtprofError.

    Weights in a .ptd count if it is among `data`. Only those that start, end and have their middle
    alike are read whole.
    """
    indexes = {path: read_data_index(path) for path in data}
    with ExitStack() as stack:
        model = stack.enter_context(mapped(program.path, "model"))
        if sniff(model[:HEAD_BYTES]) is FileType.BUNDLE:
            model = program_inside(model, program.path)
        files = {path: stack.enter_context(mapped(path, "weights")) for path in indexes}
        # By file and offset, since two keys may name one place.
        found: dict[tuple[Path, int], Weight] = {}
        for weight in weights_of(program):
            if isinstance(weight.place, int):
                found[program.path, weight.place] = weight
            elif path := next((p for p, index in indexes.items() if weight.place in index), None):
                span = indexes[path][weight.place]
                found[path, span.start] = replace(weight, size=span.size)
        files[program.path] = model

        def sample(place: tuple[Path, int]) -> bytes:
            (path, start), size = place, found[place].size
            starts = (start, start + size // 2, start + size - _SAMPLE)
            return b"".join(files[path][at : at + _SAMPLE] for at in starts)

        def digest(place: tuple[Path, int]) -> bytes:
            (path, start), whole = place, hashlib.sha256()
            end = min(start + found[place].size, len(files[path]))
            for at in range(start, end, _CHUNK):
                whole.update(files[path][at : min(at + _CHUNK, end)])
            return whole.digest()

        groups = [[place for place, weight in found.items() if weight.size >= _SMALLEST_COPY]]
        for likeness in (lambda place: found[place].size, sample, digest):
            groups = [alike for group in groups for alike in _alike(group, likeness)]
    return [[found[place] for place in group] for group in groups]


def _alike(items: list[Item], likeness: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[likeness(item)].append(item)
    return [group for group in groups.values() if len(group) > 1]
