"""The contexts and counts that the native writer gives, as the reader sees them."""

from collections import Counter

import etprof
from etprof._trace import histogram
from support.paths import ROOT

#: A full capture of `dynamic`: its load, three runs tagged "prompt", one refused, and 500 "token"s.
STORED = ROOT / "tests" / "formats" / "trace" / "v1-contexts.etdump"


def test_the_stored_trace_with_contexts_opens():
    trace = etprof.read(STORED)
    prompt, refused, token = trace.capture.contexts
    assert (prompt.tag, prompt.shapes, prompt.first_runs) == ("prompt", ((32, 8),), 1)
    assert (refused.shapes, refused.failed) == (None, 1)
    assert (token.tag, token.shapes, sum(token.counts)) == ("token", ((1, 8),), 500)
    assert token.dropped == trace.capture.dropped_runs == 500 - (trace.runs.context == 2).sum() > 0
    assert trace.runs.context[:5].tolist() == [-1, 0, 0, 0, 1]
    assert trace.runs.position[-1] == 595


def test_the_writer_and_the_reader_share_the_histograms_rule(runner, tmp_path):
    path = tmp_path / "chain.etdump"
    runner("chain400", "--num_executions=50", "--etdump_path", path, check=True)
    trace = etprof.read(path)
    events, (context,) = trace.events, trace.capture.contexts
    is_run = events.name == trace.strings.index("Method::execute")
    first, *times = (events.end_time - events.start_time)[is_run].tolist()
    counted = dict(zip(context.buckets, context.counts, strict=True))
    assert counted == Counter(map(histogram.bucket_of, times))
    assert (context.min_ns, context.max_ns) == (min(times), max(times))
    assert (context.first_total_ns, context.total_ns) == (first, sum(times))
    assert context.shapes == ((8,),)
