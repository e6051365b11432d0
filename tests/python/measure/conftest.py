import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(empty_folder):
    """Commands write their results to the working folder."""
