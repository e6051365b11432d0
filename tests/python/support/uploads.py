"""Runs that the tests of compare and of fleet both use."""

from support.traces import op, run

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
