import pytest

from etprof._report import make_report, render


@pytest.fixture
def rendered(tmp_path):
    """What `etprof report` prints for paths or bytes, without the cost of a process."""

    def report(*traces, form="table", model=None, etrecord=None, run=None, **options):
        paths = list(traces)
        for number, trace in enumerate(traces):
            if isinstance(trace, bytes):
                paths[number] = tmp_path / f"trace{number}.etdump"
                paths[number].write_bytes(trace)
        content = render(make_report(paths, model, etrecord, run), form, **options)
        return content if form == "perfetto" else content.decode()

    return report
