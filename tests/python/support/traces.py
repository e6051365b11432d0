"""Real trace bytes from a short description. All times are nanoseconds.

trace_bytes(
    load(),
    *[run(op("add", 500), delegate(kernel("Convolution (NHWC, F32) IGEMM #1", 3000)))] * 5,
    run(overhead=9000, tag="prompt", shapes=((1, 100),)),
    run(overhead=700, fate="counted"),
    labels={"device": "Pixel 8"},
)
"""

import json
import struct
from collections import Counter
from dataclasses import dataclass

from etprof._base.flatbuffer import Buffer
from etprof._trace import facts, histogram
from etprof.schema import current, serialize
from etprof.schema.current import ProfileEvent
from support.paths import TRACES


@dataclass(frozen=True)
class Step:
    outer: str
    inner: tuple
    overhead: int
    instruction: int | None


@dataclass(frozen=True)
class Run:
    steps: tuple = ()
    overhead: int = 0
    is_load: bool = False
    model: str = "model.pte"
    fingerprint: str = "0123456789abcdef"
    method: str = "forward"
    threads: int = 1
    thread: int = 1000
    cpu_ns: int = -1
    error: int = 0
    sequence: int | None = None  # counted from the method's load, unless given
    start: int | None = None  # after the previous run, unless given
    tag: str = ""
    shapes: tuple | None = None  # ((1, 16), None) is a tensor and a number
    thermal_status: str = ""
    battery_saver: str = ""
    overflow: bool = False
    position: int = -1
    clock_shift_ms: int = 0
    fate: str = "kept"  # or only in the counts: "dropped", or "counted" as under slower_than_ns


def op(name, ns, overhead=0, instruction=None):
    """A portable operator such as "add" or "where.self_out". Instructions count up by default."""
    name = f"native_call_{name}" + ("" if "." in name else ".out")
    return Step("OPERATOR_CALL", (({"name": name}, ns),), overhead, instruction)


def kernel(name, ns):
    """An event inside a delegate."""
    return {"delegate_debug_id_str": name}, ns


def delegate(*kernels, unexplained=0, instruction=None):
    """Each of `kernels` is a `kernel()`, or a ProfileEvent whose times are stored as they are."""
    return Step("DELEGATE_CALL", kernels, unexplained, instruction)


def run(*steps, **facts):
    """An inference. `overhead` is `Method::execute`'s own time; see Run for the other facts."""
    return Run(steps, **facts)


def load(ns=1_000_000, **facts):
    return Run(overhead=ns, is_load=True, **facts)


def trace_bytes(*runs, trailer=True, first_release=False, **trailer_keys):
    """A trace as etprof writes it, or with `trailer=False` as ExecuTorch does.

    `first_release` leaves out the keys that came later. `process_id` and `recording_id` are the
    `capture_id` unless given.
    """
    blocks, now = [], 1000
    for each in runs:
        if each.fate == "kept":
            events = _events(each, now if each.start is None else each.start)
            now = events[-1].end_time + 1000
            blocks.append(block(*events, name="Default" if each.is_load else "Execute"))
    data = dump_bytes(*blocks)
    if not trailer:
        return data
    content = _trailer(runs, trailer_keys.get("capture_id", "0" * 32))
    if first_release:
        for key in ("recording_id", "process_id", "contexts"):
            del content[key]
        for key in ("context", "position", "clock_shift_ms"):
            del content["runs"][key]
    return data + trailer_bytes({**content, **trailer_keys})


def write_trace(path, *runs, **options):
    path.write_bytes(trace_bytes(*runs, **options))
    return path


def one_of_each_kind():
    """Small traces of every layout and kind of event, to damage."""
    names = [
        "runtime/branch.etdump",
        "runtime/debug_events.etdump",
        "backends/integer_ids.etdump",
        "backends/qnn_like.etdump",
        "forms/legacy.etdp",
        "forms/v0_1.etdp",
    ]
    ours = run(op("add", 500), delegate(kernel("Add (ND) #1", 1000), unexplained=50))
    traces = [(TRACES / name).read_bytes() for name in names] + [trace_bytes(load(), ours, ours)]
    # Without the size prefix, a change of length still gets past the first check.
    return traces + [data[4:] for data in traces if data[8:12] == b"ED00"]


def repeated(data, times):
    """A large trace, quickly: the runs of a size-prefixed one, over and over, with no trailer."""
    body = data[: 4 + int.from_bytes(data[:4], "little")]
    body += bytes(-len(body) % 8)
    runs = [table.at for table in Buffer(body).root(4).tables(1)]
    count = len(runs) * times
    # The root offset, the identifier, a vtable, the root table, and its vector's length.
    head = struct.pack("<I4s4HiII", 16, b"ED00", 8, 8, 0, 4, 8, 4, count)
    first = 4 * count + 4 * (count % 2)
    targets = (first + copy * len(body) + at for copy in range(times) for at in runs)
    vector = struct.pack(f"<{count}I", *(at - 4 * slot for slot, at in enumerate(targets)))
    content = head + vector.ljust(first, b"\0") + body * times
    return struct.pack("<I", len(content)) + content


def event(name, start, end, instruction=0, **fields):
    """One event with exact times, for `block`."""
    return ProfileEvent(name, instruction_id=instruction, start_time=start, end_time=end, **fields)


def block(*events, name="Execute"):
    return current.RunData(name, events=[current.Event(each) for each in events])


def dump_bytes(*blocks):
    return serialize(current.ETDump(0, list(blocks)))


def trailer_bytes(content, version=1):
    text = json.dumps(content).encode()
    return b"ETPF" + struct.pack("<II", version, len(text)) + text


def _events(run, start):
    events, now = [], start
    for index, step in enumerate(run.steps):
        instruction = index if step.instruction is None else step.instruction
        began = now
        now += step.overhead // 2
        for inner in step.inner:
            if isinstance(inner, ProfileEvent):
                events.append(ProfileEvent(**{**vars(inner), "instruction_id": instruction}))
                continue
            ids, ns = inner
            events.append(
                ProfileEvent(instruction_id=instruction, start_time=now, end_time=now + ns, **ids)
            )
            now += ns
        now += step.overhead - step.overhead // 2
        events.append(event(step.outer, began, now, instruction))
    names = ["Method::init", "Program::load_method"] if run.is_load else ["Method::execute"]
    return events + [event(name, start, now + run.overhead, chain_index=-1) for name in names]


def _trailer(runs, capture_id):
    methods, contexts, counts = {}, {}, {}
    columns = {key: [] for key in facts.UNKNOWN}
    for each in runs:
        method = _index(methods, _pick(each, "model", "fingerprint", "method", "threads"))
        counts[method] = -1 if each.is_load else counts.get(method, -1) + 1
        sequence = counts[method] if each.sequence is None else each.sequence
        context = -1
        if not each.is_load:
            keys = _pick(each, "tag", "shapes", "thermal_status", "battery_saver", "overflow")
            context = _index(contexts, {"method": method, **keys}, (each, sequence))
        row = {**vars(each), "method": method, "sequence": sequence, "context": context}
        if each.fate == "kept":
            for key, column in columns.items():
                column.append(row[key])
    return {
        "time_unit": "ns",
        "wall_clock_ns": 1_790_000_000_000_000_000,
        **dict.fromkeys(("capture_id", "recording_id", "process_id"), capture_id),
        "level": "operators",
        "sample_rate": 1,
        "slower_than_ns": 0,
        "dropped_runs": sum(each.fate == "dropped" and not each.is_load for each in runs),
        "labels": {},
        "methods": [keys for _, keys, _ in methods.values()],
        "contexts": [{**keys, **_counts(members)} for _, keys, members in contexts.values()],
        "runs": columns,
    }


def _pick(run, *keys):
    return {key: getattr(run, key) for key in keys}


def _index(table, keys, member=None):
    index, _, members = table.setdefault(json.dumps(keys), (len(table), keys, []))
    members.append(member)
    return index


def _counts(members):
    good = [(_duration(run), sequence) for run, sequence in members if not run.error]
    firsts = [ns for ns, sequence in good if sequence == 0]
    times = [ns for ns, sequence in good if sequence != 0]
    buckets = Counter(map(histogram.bucket_of, sorted(times)))
    return {
        "buckets": list(buckets),
        "counts": list(buckets.values()),
        "total_ns": sum(times),
        "min_ns": min(times, default=0),
        "max_ns": max(times, default=0),
        "first_runs": len(firsts),
        "first_total_ns": sum(firsts),
        "failed": len(members) - len(good),
        "dropped": sum(run.fate == "dropped" for run, _ in members),
    }


def _duration(run):
    inner = (each for step in run.steps for each in step.inner)
    timed = sum(each[1] for each in inner if not isinstance(each, ProfileEvent))
    return int(run.overhead + sum(step.overhead for step in run.steps) + timed)
