import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz import trace_reader, trace_schema, trace_trailer
from support.fuzzing import assert_short_fuzz_finds_nothing, try_input


@pytest.mark.parametrize("name", ["trace_reader", "trace_trailer", "trace_schema"])
def test_a_short_seeded_fuzz_finds_nothing(name, tmp_path):
    assert_short_fuzz_finds_nothing(name, tmp_path, runs=1000)


@pytest.mark.parametrize("target", [trace_reader, trace_trailer, trace_schema])
def test_the_seeds_are_accepted(target):
    for seed in target.SEEDS:
        target.exercise(seed)


@settings(max_examples=200)
@given(st.sampled_from(range(len(trace_reader.SEEDS))), st.data())
def test_damaged_bytes_give_a_sound_result_or_an_error(seed, data):
    damaged = bytearray(trace_reader.SEEDS[seed])
    places = st.integers(0, len(damaged) - 1)
    for at, patch in data.draw(st.lists(st.tuples(places, st.binary(max_size=8)), max_size=3)):
        damaged[at : at + len(patch)] = patch
    try_input(trace_reader, bytes(damaged))
    try_input(trace_schema, bytes(damaged))
