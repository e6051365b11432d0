import pytest

from etprof._explain.explain import ModelFiles, explain
from etprof._model.program import read_program
from etprof._model.record import read_record
from support.explaining import profile_of
from support.paths import MODELS


@pytest.fixture(scope="session")
def explained():
    """The profile and explanation of a trace's name or bytes, with these models' files."""

    def run(trace, model=None, record=None):
        profile = profile_of(trace)
        files = ModelFiles(
            model and read_program(MODELS / f"{model}.pte"),
            record and read_record(MODELS / f"{record}.etrecord"),
        )
        return profile, explain(profile, files)

    return run
