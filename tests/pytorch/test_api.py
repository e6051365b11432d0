from etprof import rewrites
from support.api import assert_as_recorded, python_facts


def test_the_rewrites_are_as_recorded():
    assert_as_recorded("rewrites", python_facts("etprof.rewrites", rewrites))
