"""Time `export` and `fleet` on simulated traces, to see that time is linear and memory flat.

usage: python bench/fleet.py [COUNT...]   (default: 10000 100000; Linux or macOS)
"""

import gzip
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from etprof.schema import current, serialize

DEVICES, VARIANTS, RUNS, KERNELS = 20, 10, 3, 20
CAPTURE_ID = "x" * 32


def simulate(device: int, chance: random.Random) -> bytes:
    """A trace in which `where` is slower the higher the device's number."""
    now, blocks = 0, []
    for _ in range(RUNS):
        start, events = now, []

        def add(begin: int, end: int, events: list = events, **fields: object) -> int:
            events.append(
                current.Event(current.ProfileEvent(start_time=begin, end_time=end, **fields))
            )
            return end

        for number in range(1, KERNELS + 1):
            name = f"Convolution (NHWC, F32) IGEMM #{number}"
            end = now + 1000 * chance.randint(400, 600)
            now = add(now, end, instruction_id=0, delegate_debug_id_str=name)
        middle = add(start, now, name="DELEGATE_CALL", instruction_id=0)
        now = middle + (1 + device) * chance.randint(900_000, 1_100_000)
        add(middle, now, name="native_call_where.self_out", instruction_id=1)
        add(middle, now, name="OPERATOR_CALL", instruction_id=1)
        add(start, now, name="Method::execute", chain_index=-1, instruction_id=0)
        blocks.append(current.RunData("Execute", events=events))
    method = {"model": "model.pte", "fingerprint": "0" * 16, "method": "forward", "threads": 2}
    trailer = {
        "capture_id": CAPTURE_ID,
        "labels": {"device": f"Phone {device}"},
        "methods": [method],
        "runs": {"method": [0] * RUNS},
    }
    text = json.dumps(trailer).encode()
    return serialize(current.ETDump(0, blocks)) + b"ETPF" + struct.pack("<II", 1, len(text)) + text


def write_traces(folder: Path, count: int) -> None:
    chance = random.Random(0)
    samples = [simulate(number % DEVICES, chance) for number in range(DEVICES * VARIANTS)]
    folder.mkdir()
    for number in range(count):
        data = samples[number % len(samples)].replace(CAPTURE_ID.encode(), b"%032x" % number)
        (folder / f"{number}.etdump.gz").write_bytes(gzip.compress(data, 1))


def measure(step: str, count: int, *arguments: object) -> None:
    """CPU time is of all the command's processes; memory is the peak of the largest."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "etprof", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"| {step} | {count:,} | {seconds:.1f} | {cpu:.1f} | {megabytes:.0f} |", flush=True)


def main() -> None:
    print("| Step | Traces | Wall s | CPU s | Peak MB |\n|---|--:|--:|--:|--:|")
    for count in map(int, sys.argv[1:] or (10_000, 100_000)):
        with tempfile.TemporaryDirectory() as folder:
            traces, out, answer = (Path(folder, name) for name in ("in", "out", "fleet.json"))
            write_traces(traces, count)
            measure("`export`", count, "export", traces, "-o", out)
            measure("`export` again", count, "export", traces, "-o", out)
            measure("`fleet`", count, "fleet", out, "-o", answer)
            fleet = json.loads(answer.read_text())
            blamed = fleet["sections"][0]["groups"][0]["gap"]["operators"][0]["name"]
            if (fleet["runs"], blamed) != (count * RUNS, "native_call_where.self_out"):
                sys.exit(f"wrong answer: {fleet['runs']} runs, {blamed}")


if __name__ == "__main__":
    main()
