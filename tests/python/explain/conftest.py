import pytest

from etprof._explain.explain import explain, read_model_files
from support.explaining import profile_of
from support.paths import MODELS


@pytest.fixture(scope="session")
def explained():
    """The profile and explanation of a trace's name or bytes, with these models' files."""

    def run(trace, model=None, record=None):
        profile = profile_of(trace)
        files = read_model_files(
            model and MODELS / f"{model}.pte", record and MODELS / f"{record}.etrecord"
        )
        return profile, explain(profile, files)

    return run
