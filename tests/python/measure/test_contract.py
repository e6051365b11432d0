"""The two runners take the same steps to the same answers. tests/jobs/pacing.txt has the rest."""

from dataclasses import replace

import numpy as np
import pytest

from etprof import read
from etprof._devices.interface import JobError
from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup
from etprof._measure import steps
from etprof._measure.arrays import TensorData
from etprof._measure.job import Job
from etprof._measure.plan import Phase, Plan
from etprof._measure.script import Script
from etprof._measure.workload import load_workload
from support.paths import MODELS

QUICK = Plan(0, 0, Phase(6, 6, 0), Phase(2, 2, 0))


def workload(name, **options):
    return load_workload(MODELS / f"{name}.pte", **options)


def replies_of_both(folder, *taken):
    both = []
    for runtime in Runtime:
        script = Script(folder / runtime.value)
        script.folder.mkdir()
        for step in taken:
            script.add(step)
        select_device("host", Setup(runtime)).run_job(script.text(), script.folder, 60)
        script.read_replies()
        both.append(script)
    return both


def test_every_step_gives_the_same_keys_and_files(tmp_path):
    (tmp_path / "zeros").write_bytes(bytes(64))
    taken = [
        steps.Begin("é &=+%\n", 60),
        steps.Start((), ("a=b=c",)),
        steps.Status("/no/such/file", reset_peak=True),
        steps.Invocation("s", "m", "forward", ("tensor 6 2 2",) * 2, str(tmp_path / "zeros")),
        steps.Load("m", str(MODELS / "add.pte"), (), ("forward",), 2),
        steps.Run("s"),
        steps.Outputs("s"),
        steps.WarmUp("s", 0, 0),
        steps.Record(),
        steps.Rehearse("s"),
        steps.Time(("s", "s"), 3, 3, 0, rehearsed=True),
        steps.Trace(),
        steps.Unload("m"),
    ]
    # test_conditions.py and test_llm.py hold both runners to the others.
    assert set(steps.Step.__subclasses__()) - set(map(type, taken)) == {
        steps.Pin,
        steps.Feeder,
        steps.Generate,
        steps.Score,
    }

    def answers(script):
        fields = [
            {k: v if k != "ns" else "" for k, v in reply.fields.items()} for reply in script.replies
        ]
        trace = read(script.replies[-2].file("etdump"))
        return (
            fields,
            sorted(file.name for file in script.folder.iterdir()),
            trace.capture.labels["a"],
        )

    java, native = map(answers, replies_of_both(tmp_path, *taken))
    assert java == native
    assert java[0][0] == {"token": [taken[0].token]}
    assert java[1:] == (["10.0.times", "10.1.times", "11.etdump", "6.tensors", "replies"], "b=c")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (steps.Load("m", str(MODELS / "add.npz"), (), (), 1), "add.npz"),
        (steps.Load("m", str(MODELS / "linear_external.pte"), (), (), 1), ".ptd"),
        (steps.Invocation("s", "m", "forward", ("tensor 6 1",), "/dev/null"), "Cannot read"),
        (steps.Step(), "no step step. The harness and the runner are of different versions"),
    ],
)
def test_a_step_that_fails_says_the_same_and_ends_the_job(tmp_path, step, words):
    java, native = replies_of_both(tmp_path, step, steps.Begin("later", 60))
    assert words in java.replies[0].error
    assert java.replies[0].error == native.replies[0].error
    assert java.replies[1].fields == native.replies[1].fields == {}


def test_every_kind_of_value_goes_in_and_comes_out(host, tmp_path):
    arrays = ["dtypes", "bfloat16", "channels_last"]
    workloads = [workload(name, inputs=MODELS / f"{name}.npz") for name in arrays]
    workloads += map(workload, ["scalars", "text", "optional", "edge_shapes"])
    *checked, scalars, text, optional, edges = (
        measured.outputs
        for measured in Job(host, workloads, tmp_path).run(QUICK, keep_outputs=True)
    )
    for name, outputs in zip(arrays, checked, strict=True):
        expected = np.load(MODELS / f"{name}.npz")
        for index, output in enumerate(outputs):
            wanted = expected[f"output{index}"].astype(float)
            np.testing.assert_allclose(output.values.astype(float), wanted, rtol=0.02, atol=0.01)
    assert [(o.dtype, o.values.tolist()) for o in scalars] == [
        ("float32", [3.5, 3.5]),
        ("int64", 3),
        ("float64", 0.5),
        ("bool", True),
    ]
    assert (text[0].values.tolist(), optional[1]) == ([2, 2], None)
    assert [output.values.shape for output in edges] == [(), (0, 3)]


def test_thread_counts_take_turns_in_one_job(host, runtime, tmp_path):
    workloads = [workload("convnet_xnnpack", threads=count) for count in (1, 2, 1)]
    measured = Job(host, workloads, tmp_path).run(replace(QUICK, timed=Phase(7, 7, 0)))
    assert [(m.threads, len(m.times_ns)) for m in measured] == [(1, 7), (2, 7), (1, 7)]
    for each in measured:
        trace = read(each.trace)
        assert [method.threads for method in trace.capture.methods] == [each.threads]
        labels = trace.capture.labels
        assert (len(trace.runs), labels["runtime"], labels["device"]) == (2, runtime, "host")
        assert each.memory is None


def test_each_sample_finds_the_state_of_a_new_model(host, tmp_path):
    counter = workload("counter")
    [ones] = counter.inputs
    samples = [[TensorData("float32", ones.values * n)] for n in (3, 4)]
    [outputs] = Job(host, [counter], tmp_path).outputs([samples])
    assert [sample[0].values.max() for sample in outputs] == [3, 4]


def test_a_failure_names_the_model_that_ran(host, tmp_path):
    np.save("index.npy", np.array([[1, 2, 99]]))
    job = Job(host, [workload("add"), workload("lookup", inputs=tmp_path / "index.npy")], tmp_path)
    with pytest.raises(JobError, match=r"lookup\.pte on host: .*embedding") as caught:
        job.run(QUICK)
    assert "add.pte" not in str(caught.value)
