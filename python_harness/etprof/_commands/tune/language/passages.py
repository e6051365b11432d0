"""Dividing a text between calibration and the final check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from etprof._base.errors import EtprofError
from etprof._measure.text import TextWindows

Window = tuple[int, ...]

#: As in llama-perplexity.
WINDOW_TOKENS = 512
#: More text gains little, and the time of calibration grows with it.
CALIBRATION_WINDOWS = 32
_HELD_OUT_WINDOWS = 8
_LEAST_WINDOWS = 4
#: Two passages that share a run of this many tokens were copied from one source.
_COPIED_RUN = 16
#: The most of a held-out window that calibration may have seen.
_MOST_COPIED = 0.25


@dataclass(frozen=True)
class Passages:
    calibration: Sequence[Window]
    #: Nothing is fitted to these, and nothing is chosen by them.
    held_out: Sequence[Window]

    @property
    def calibration_tokens(self) -> int:
        return sum(map(len, self.calibration))


def divide(text: TextWindows) -> Passages:
    """Both parts are spread over the whole text, so that each has all its kinds of writing."""
    # The last window is usually short, so it is never used.
    count = len(text) - 1
    if count < _LEAST_WINDOWS:
        raise EtprofError(
            f"{text.path}: too short to calibrate on. Give more than "
            f"{_LEAST_WINDOWS * text.length + 1:,} tokens, and best "
            f"{(CALIBRATION_WINDOWS + _HELD_OUT_WINDOWS) * text.length:,} or more."
        )
    used = min(count, CALIBRATION_WINDOWS + _HELD_OUT_WINDOWS)
    wanted = {index * count // used for index in range(used)}
    windows = [window for index, window in enumerate(text) if index in wanted]
    # Every fifth is held out, counting from the end.
    is_held_out = [(used - 1 - index) % 5 == 0 for index in range(used)]
    calibration = [w for w, held in zip(windows, is_held_out, strict=True) if not held]
    seen = {run for window in calibration for run in _runs(window)}
    held_out = [
        window
        for window, held in zip(windows, is_held_out, strict=True)
        if held and sum(run in seen for run in _runs(window)) <= _MOST_COPIED * len(window)
    ]
    if not held_out:
        raise EtprofError(
            f"{text.path}: it repeats itself so much that no part can be held out to check the "
            "model on. Give a text without copies."
        )
    return Passages(calibration, held_out)


def _runs(window: Window) -> Iterator[Window]:
    return (window[start : start + _COPIED_RUN] for start in range(len(window) - _COPIED_RUN + 1))
