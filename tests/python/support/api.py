"""The recorded copies of what users were promised."""

import os

from support.paths import ROOT


def assert_as_recorded(name, facts):
    """Compare with tests/api/NAME.txt. Facts are independent, so an addition removes none."""
    record = ROOT / "tests" / "api" / f"{name}.txt"
    recorded = set(record.read_text().splitlines()) if record.exists() else set()
    offered = set(facts)
    assert sorted(recorded - offered) == [], "users rely on these, so they must stay"
    if os.environ.get("ETPROF_RECORD_API"):
        record.write_text("".join(f"{fact}\n" for fact in sorted(offered)))
    else:
        assert sorted(offered - recorded) == [], "to promise these, run with ETPROF_RECORD_API=1"
