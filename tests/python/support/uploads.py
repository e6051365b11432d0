"""Runs that the tests of compare and of fleet both use."""

from support.traces import op, run, trace_bytes

MS = 1_000_000
_SIMILARITY_NS = {64: 100_000, 512: 8_400_000, 1024: 31 * MS}


def similarity_runs(usual_rows):
    """100 runs under a threshold of 3 ms, of which one in ten has 1,024 rows."""
    return [
        run(
            op("mm", ns),
            shapes=((rows, 64),),
            fate="kept" if ns > 3 * MS else "counted",
            sequence=1,
        )
        for rows in ([usual_rows] * 9 + [1024]) * 10
        for ns in [_SIMILARITY_NS[rows]]
    ]


def many_traces(folder, count):
    """Of one run each, from as many captures."""
    folder.mkdir()
    data = trace_bytes(run(op("add", 500)), capture_id="x" * 8)
    for number in range(count):
        (folder / f"{number}.etdump").write_bytes(data.replace(b"x" * 8, b"%08d" % number))
    return folder
