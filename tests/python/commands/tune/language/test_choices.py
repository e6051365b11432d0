"""The choices of a language model's tuning that need no PyTorch."""

import itertools
import random

import pytest

from etprof._base.errors import EtprofError
from etprof._commands.tune.language.bits import choose_bits, fewest_bits, total_size
from etprof._commands.tune.language.passages import divide
from etprof._commands.tune.language.workspace import workspace
from etprof._pytorch.language.formats import Layer


def linear(name, rows, columns=64):
    return Layer(name, rows, columns, is_linear=True, is_table=False)


@pytest.mark.parametrize("seed", range(20))
def test_the_bits_are_the_best_that_fit(seed):
    draw = random.Random(seed)
    layers = [linear(str(n), draw.randint(1, 200), draw.choice([64, 64, 80])) for n in range(7)]
    harms = {layer.name: draw.random() for layer in layers}
    least = total_size(layers, fewest_bits(layers))
    room = draw.randint(least, total_size(layers, dict.fromkeys(harms, 8)))

    def harm(bits):
        return sum(harms[name] for name in bits if bits[name] == 4)

    choices = itertools.product(*((4, 8) if layer.allows_4_bits else (8,) for layer in layers))
    every = [dict(zip(harms, choice, strict=True)) for choice in choices]
    chosen = choose_bits(layers, harms, room)
    assert chosen in every and total_size(layers, chosen) <= room
    assert harm(chosen) == pytest.approx(
        min(harm(b) for b in every if total_size(layers, b) <= room)
    )


def test_a_large_model_fits_and_leaves_little_room_unused():
    layers = [linear(str(n), 2048 + n, 2048) for n in range(200)]
    room = 600_000_000
    chosen = choose_bits(layers, {layer.name: 1.0 for layer in layers}, room)
    assert room - 3_000_000 < total_size(layers, chosen) <= room


class Text(list):
    path, length = "text.txt", 64


def text_of(starts):
    return Text(tuple(range(start, start + 64)) for start in starts)


@pytest.mark.parametrize(
    ("windows", "calibration", "held_out"), [(5, 3, 1), (11, 8, 2), (999, 32, 8)]
)
def test_a_fifth_of_the_text_is_held_out(windows, calibration, held_out):
    passages = divide(text_of(range(0, 64 * windows, 64)))
    assert (len(passages.calibration), len(passages.held_out)) == (calibration, held_out)
    assert not set(passages.calibration) & set(passages.held_out)
    assert max(passages.calibration)[0] > 64 * windows / 3


def test_a_copy_of_calibration_text_is_not_held_out():
    starts = list(range(0, 11_000, 1000))
    starts[9] = starts[0] + 20
    assert [window[0] for window in divide(text_of(starts)).held_out] == [4000]


@pytest.mark.parametrize(
    ("starts", "cause"), [(range(4), "too short"), ([0] * 50, "repeats itself")]
)
def test_a_text_that_cannot_check_a_model_is_refused(starts, cause):
    with pytest.raises(EtprofError, match=f"text.txt: .*{cause}"):
        divide(text_of(starts))


def test_work_is_kept_after_an_interrupt_and_only_for_the_same_inputs(tmp_path):
    folder = tmp_path / "chat.tuning"
    with pytest.raises(KeyboardInterrupt), workspace(folder) as work:
        work.remember("harms", "this text", lambda: 1)
        raise KeyboardInterrupt
    with workspace(folder) as work:
        assert work.remember("harms", "this text", lambda: 2) == 1
        assert work.remember("harms", "another", lambda: 3) == 3
    assert not folder.exists()


def test_a_folder_of_the_users_is_never_taken_for_work(tmp_path):
    (tmp_path / "README.txt").write_text("mine")
    with pytest.raises(EtprofError, match="holds something else"), workspace(tmp_path):
        pass
    assert (tmp_path / "README.txt").read_text() == "mine"
