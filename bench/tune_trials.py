"""Tune each model of tune_models.py, and set it beside the files of tune_peers.py, on one thread.

usage: tune_trials.py tune DIR [NAME...]      (needs etprof, and ETPROF_TORCH_PYTHON)
       tune_trials.py measure DIR [NAME...]   (needs etprof and onnxruntime)

Results stay in each model's folder, so a run resumes where it ended. Delete tuning.json or
row.json to make it again. `measure` ends with the table of all rows.

The files take turns, and a time is the least of 12 to 90 runs, since other work only adds to it.
Answers are scored against the float model on NAME/unseen, which no tool was given.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tune_peers import CONVOLUTIONAL

from etprof._analysis.accuracy.agreement import sqnr_db
from etprof._analysis.accuracy.scores import compare_scores
from etprof._devices.select import select_device, using
from etprof._devices.setup import Setup
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.sample_runner import SampleRunner
from etprof._measure.sequences import as_given

FILES = {"tune": "tuned.pte", "stock": "stock.pte", "onnx": "int8.onnx", "float": "float.pte"}
CLASSIFIERS = (*CONVOLUTIONAL, "distilbert", "distilgpt2")
ROUNDS = 3


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tune(folder):
    bound = ["--max-kl", "0.1"] if folder.name in CONVOLUTIONAL else ["--min-sqnr", "25"]
    command = [
        sys.executable,
        "-m",
        "etprof",
        "tune",
        folder / "model.pt2",
        "--inputs",
        folder / "samples",
        *bound,
    ]
    command += ["-o", folder / FILES["tune"], "--format", "json", "--threads", "1"]
    before = children_cpu_s()
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([*command, "--device", "host"], env=one_thread)
    return {**json.loads(printed), "cpu_s": children_cpu_s() - before}


def onnx_model(path):
    """A function from a sample's file to the model's first output, and the time that it took."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def run(sample):
        with np.load(sample) as arrays:
            feed = {e.name: arrays[f"input{n}"] for n, e in enumerate(session.get_inputs())}
        start = time.perf_counter_ns()
        return session.run(None, feed)[0], time.perf_counter_ns() - start

    return run


def score(found, samples, is_classifier):
    wanted = np.concatenate([np.load(sample)["output0"] for sample in samples])
    if not is_classifier:
        return {"sqnr_db": sqnr_db(wanted, np.concatenate(found))}
    sums = compare_scores(wanted, np.concatenate(found))
    return {"kl": sums.kl, "same": sums.count - sums.changed, "count": sums.count}


def measure(folder):
    samples = sorted((folder / "unseen").glob("*.npz"))
    onnx = onnx_model(folder / FILES["onnx"])
    outputs = {"onnx": [onnx(sample)[0] for sample in samples]}
    times = {name: [] for name in FILES}
    with (
        using(select_device("host", Setup()), clean_up=False) as host,
        TemporaryDirectory() as scratch,
    ):
        host.prepare()
        runner = SampleRunner(host, samples, 1, None, Path(scratch))
        workloads = {name: runner.load(folder / FILES[name]) for name in ("tune", "stock", "float")}
        for name in "tune", "stock":
            outputs[name] = [run[0] for run in runner.outputs(workloads[name], as_given(samples))]
        job = Job(host, list(workloads.values()), runner.scratch)
        plan = Plan(0.0, 0.01, timed=Phase(4, 30, 3.0), profiled=Phase(1, 1, 0))
        for _ in range(ROUNDS):
            for name, measured in zip(workloads, job.run(plan), strict=True):
                times[name].append(int(measured.times_ns.min()))
            times["onnx"].append(min(onnx(samples[0])[1] for _ in measured.times_ns))
    is_classifier = folder.name in CLASSIFIERS
    return {
        name: {
            "ms": min(times[name]) / 1e6,
            "over_tune": min(times[name]) / min(times["tune"]),
            "mib": (folder / file).stat().st_size / 2**20,
            **(score(outputs[name], samples, is_classifier) if name in outputs else {}),
        }
        for name, file in FILES.items()
    }


def cell(found):
    parts = [f"{found['over_tune']:.2f}×", f"{found['mib']:.1f} MiB"]
    if "kl" in found:
        parts.append(f"KL {found['kl']:.2g}, {found['same']}/{found['count']}")
    elif "sqnr_db" in found:
        parts.append(f"{found['sqnr_db']:.1f} dB")
    return ", ".join(parts)


def print_table(root):
    rows = {path.parent: json.loads(path.read_text()) for path in sorted(root.glob("*/row.json"))}
    print("| Model | tune | Stock int8 | ONNX Runtime int8 | Float | CPU time of tuning |")
    print("|---|---|---|---|---|---|")
    for folder, row in rows.items():
        cells = [cell(row[name]) for name in FILES]
        cells[0] = cells[0].replace("1.00×", f"{row['tune']['ms']:.1f} ms")
        seconds = json.loads((folder / "tuning.json").read_text())["cpu_s"]
        print(f"| {folder.name} | {' | '.join(cells)} | {seconds:.0f} s |")
    for peer in "stock", "onnx":
        mean = statistics.geometric_mean(row[peer]["over_tune"] for row in rows.values())
        print(f"Time of {peer} over that of tune, as a geometric mean: {mean:.2f}")


if __name__ == "__main__":
    action, root = sys.argv[1], Path(sys.argv[2])
    make, result = {"tune": (tune, "tuning.json"), "measure": (measure, "row.json")}[action]
    for name in sys.argv[3:] or sorted(path.parent.name for path in root.glob("*/model.pt2")):
        if not (root / name / result).exists():
            (root / name / result).write_text(json.dumps(make(root / name), indent=2))
    if make is measure:
        print_table(root)
