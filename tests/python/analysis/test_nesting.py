import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from etprof._analysis.times.nesting import nest

intervals = st.lists(st.lists(st.integers(0, 20), min_size=2, max_size=2).map(sorted), max_size=12)


def nested(spans):
    start, end = np.array([*spans, (0, 20)]).T
    return nest(start, end, np.arange(len(start)) == len(spans))


@given(intervals)
def test_any_intervals_give_each_instant_to_exactly_one_event(spans):
    result = nested(spans)
    start, end = result.start, result.start + result.duration
    expected = np.zeros(len(start), int)
    for instant in range(20):
        covering = np.flatnonzero((start <= instant) & (instant < end))
        assert result.depth[covering].tolist() == list(range(len(covering)))[::-1]
        expected[covering[0]] += 1
    assert result.self_time.tolist() == expected.tolist()


@given(st.permutations([(1, 9), (2, 4), (4, 9), (5, 6), (9, 20)]))
def test_the_stored_order_does_not_matter(spans):
    result = nested(spans)
    assert list(zip(result.start, result.self_time, result.depth, strict=True)) == [
        (2, 2, 2),
        (5, 1, 3),
        (4, 4, 2),
        (1, 1, 1),
        (9, 11, 1),
        (0, 1, 0),
    ]


def test_shared_time_goes_to_the_event_that_ends_first():
    assert nested([(0, 10), (5, 12)]).self_time.tolist() == [10, 2, 8]
