"""Tune each model of tune_models.py, and set it beside the files of tune_peers.py, on one thread.

usage: tune_trials.py tune DIR [NAME...]      (needs `etprof` on the PATH, and ETPROF_TORCH_PYTHON)
       tune_trials.py measure DIR [NAME...]   (needs executorch, onnxruntime and etprof's package)

Results stay in each model's folder, so a run resumes where it ended. Delete tuning.json or
row.json to make it again. `measure` ends with the table of all rows.

Times are CPU time, with the files taking turns in one process. Answers are scored against the float
model on NAME/unseen, which no tool was given.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from tune_peers import CONVOLUTIONAL

FILES = {"tune": "tuned.pte", "stock": "stock.pte", "onnx": "int8.onnx", "float": "float.pte"}
CLASSIFIERS = (*CONVOLUTIONAL, "distilbert", "distilgpt2")
#: Two classes diverge far less than a thousand do.
MAX_KL = {**dict.fromkeys(CONVOLUTIONAL, "0.1"), "distilbert": "0.01"}
ROUNDS = 15


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tune(folder):
    bound = ["--max-kl", MAX_KL[folder.name]] if folder.name in MAX_KL else ["--min-sqnr", "25"]
    command = ["etprof", "tune", folder / "model.pt2", "--inputs", folder / "samples", *bound]
    command += ["-o", folder / FILES["tune"], "--format", "json", "--threads", "1"]
    before = children_cpu_s()
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([*command, "--device", "host"], env=one_thread)
    return {**json.loads(printed), "cpu_s": children_cpu_s() - before}


def load(path):
    """A function from a list of arrays to the first output."""
    if path.suffix == ".onnx":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options)
        names = [each.name for each in session.get_inputs()]
        return lambda arrays: session.run(None, dict(zip(names, arrays, strict=True)))[0]
    import executorch.kernels.quantized  # noqa: F401
    import torch
    from executorch.extension.pybindings import portable_lib

    portable_lib._unsafe_reset_threadpool(1)
    module = portable_lib._load_for_executorch(str(path))
    return lambda arrays: module.forward([*map(torch.from_numpy, arrays)])[0].numpy()


def score(model, cases, is_classifier):
    from etprof._analysis.accuracy.agreement import sqnr_db
    from etprof._analysis.accuracy.scores import compare_scores

    wanted = np.concatenate([output for _, output in cases])
    found = np.concatenate([model(inputs) for inputs, _ in cases])
    if not is_classifier:
        return {"sqnr_db": sqnr_db(wanted, found)}
    sums = compare_scores(wanted, found)
    return {"kl": sums.kl, "same": sums.count - sums.changed, "count": sums.count}


def measure(folder):
    cases = []
    for path in sorted((folder / "unseen").glob("*.npz")):
        arrays = dict(sorted(np.load(path).items()))
        output = arrays.pop("output0")
        cases.append((list(arrays.values()), output))
    models = {name: load(folder / file) for name, file in FILES.items()}
    times = {name: [] for name in models}
    for turn in range(ROUNDS):
        for name, model in list(models.items())[:: -1 if turn % 2 else 1]:
            model(cases[0][0])  # the other files have pushed this one out of the caches
            start = time.process_time()
            model(cases[0][0])
            times[name].append(time.process_time() - start)
    return {
        name: {
            "ms": 1000 * statistics.median(times[name]),
            "over_tune": statistics.median(np.divide(times[name], times["tune"])),
            "mib": (folder / FILES[name]).stat().st_size / 2**20,
            **({} if name == "float" else score(model, cases, folder.name in CLASSIFIERS)),
        }
        for name, model in models.items()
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
