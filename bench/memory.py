"""Set the peak memory that `profile` gives against the system's own figure. The target is 10%.

usage: memory.py MODEL.pte...   (needs GNU time; run it with the harness's Python)

The system's figure is the most resident memory of `executor_runner` running the model, as the
kernel tells `time`, less that of the same program running a model of a few bytes.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._build.host import build_programs
from etprof._bundled import PRIMER
from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup
from etprof._measure.job import Job
from etprof._measure.workload import load_workload


def system_bytes(model: Path) -> int:
    runner = [build_programs() / "executor_runner", "--model_path", model, "--cpu_threads", "1"]
    command = ["time", "-f", "%M", *runner, "--num_executions", "3"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return int(said.split()[-1]) << 10


def our_bytes(model: Path, runtime: Runtime) -> int:
    host = select_device("host", Setup(runtime))
    host.prepare()
    with TemporaryDirectory() as scratch:
        [memory] = Job(host, [load_workload(model, threads=1)], Path(scratch)).measure_memory()
    assert memory, "this system does not tell"
    return memory.peak_bytes


if __name__ == "__main__":
    for model in map(Path, sys.argv[1:]):
        system = system_bytes(model) - system_bytes(PRIMER)
        for runtime in Runtime:
            ours = our_bytes(model, runtime)
            sizes = f"{ours / 2**20:.1f} MiB against {system / 2**20:.1f} MiB"
            print(f"{model.name}, {runtime.value}: {sizes}: {ours / system:.3f}")
