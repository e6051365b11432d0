"""docs/privacy.md, checked against a trace from the spool."""

import gzip
import json
import re
import shutil
import struct

import etprof
from support.paths import MODELS, ROOT

FILES = ("mixed_xnnpack.pte", "linear_external.pte", "linear_external.ptd", "lookup.pte")


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_a_spooled_trace_holds_only_what_the_page_lists(java_app, tmp_path):
    folder = tmp_path / "alice@example.com"
    folder.mkdir()
    for name in FILES:
        shutil.copy(MODELS / name, folder)
    outputs = java_app("PrivateRuns.java", folder)

    [spooled] = (folder / "traces").iterdir()
    assert re.fullmatch(r"[0-9a-f]{32}\.etdump\.gz", spooled.name)
    assert spooled.read_bytes()[3:8] == bytes(5)  # gzip's header has no name, comment or time
    data, trace = gzip.decompress(spooled.read_bytes()), etprof.read(spooled)
    assert len(trace.runs) == 6 and trace.runs.error.any()  # three loads, three runs, one failed

    floats = [struct.pack("<f", float(value)) for value in (1234.5678, *outputs)]
    index = [struct.pack("<q", 987_654_321_987), b"987654321987"]
    paths = [b"alice", tmp_path.name.encode(), b".ptd", bytes(ROOT)]
    assert [secret for secret in (*floats, *index, *paths) if secret in data] == []

    # Nor is there any place where other data could be: no logged values, and only names as text.
    assert trace.debug_events == 0 and not any(trace.blobs)
    names = r"Default|Execute|(Program|Method)::\w+|native_call_[\w.]+|[A-Z_]+_CALL|[\w (),]+ #\d+|"
    assert [text for text in trace.strings if not re.fullmatch(names, text)] == []
    trailer = json.loads(data[4 + struct.unpack_from("<I", data)[0] + 12 :])
    assert "/" not in json.dumps(trailer)
    listed = re.findall(r"`(\w+)`", (ROOT / "docs" / "privacy.md").read_text(encoding="utf-8"))
    assert keys_in(trailer) - set(listed) == set()
