import json
from pathlib import Path

import pytest

from support.in_process import run_etprof
from support.traces import run, write_trace


@pytest.fixture
def compare():
    """The JSON of a comparison, with its `exit_code`, and its rows `by_name`."""

    def compare(*arguments):
        result = run_etprof("compare", *arguments, "--format", "json")
        assert result.returncode in (0, 1), result.stderr
        content = json.loads(result.stdout)
        by_name = {f"{row['layer'] or ''} {row['kind']}".strip(): row for row in content["rows"]}
        return {**content, "exit_code": result.returncode, "by_name": by_name}

    return compare


@pytest.fixture
def folder():
    """Make a folder with one trace for each list of steps."""

    def folder(name, processes, **facts):
        Path(name).mkdir()
        for index, steps in enumerate(processes):
            runs = [run(*steps, **facts)] * 4
            write_trace(Path(name, f"{index}.etdump"), *runs, capture_id=f"{index:032x}")
        return name

    return folder
