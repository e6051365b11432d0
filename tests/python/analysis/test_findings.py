import pytest

from etprof._analysis.explain import explain
from etprof._analysis.findings import rules
from etprof._model.files import ModelFiles
from etprof._model.program import read_program
from support.explaining import profile_of
from support.paths import MODELS, ROOT
from support.traces import Step, delegate, kernel, load, op, run, trace_bytes

MS = 1_000_000
FLOAT = "Fully Connected (NC, F32) GEMM"
INT8 = "Fully Connected (NC, QD8, F32, QC8W) GEMM"
MEASUREMENT = {"cold-first-run", "preempted"}


@pytest.fixture
def found(explained):
    """The findings by rule, of a trace's name or of runs."""

    def of(*trace, files=None, **options):
        source = trace[0] if isinstance(trace[0], str) else trace_bytes(*trace, **options)
        return {finding.rule: finding for finding in explained(source, files, files)[1].findings}

    return of


def int8(ms=10):
    return delegate(kernel(f"{INT8} #1", int(ms * MS)))


@pytest.mark.parametrize(
    ("trace", "rules"),
    [
        ("resnet18_cpu", {"no-delegate"}),
        ("resnet18_xnnpack", {"float-arithmetic", "cold-first-run"}),
        ("resnet18_xnnpack_preempted", {"float-arithmetic", "preempted"}),
        ("resnet18_xnnpack-int8", {"cold-first-run"}),
        ("minilm_xnnpack_again", {"decomposed-attention", "float-arithmetic"}),
        ("minilm_xnnpack-eager", {"float-arithmetic"}),
        # distilgpt2 on a busy machine: as exported; with one GELU, eager attention, the last
        # token's logits and int8; and then also with nn.Linear for Conv1D.
        (
            "distilgpt2_xnnpack",
            {"preempted", "decomposed-attention", "decomposed-gelu", "float-arithmetic"},
        ),
        ("distilgpt2_conv1d_int8", {"preempted", "skipped-by-quantiser"}),
        ("distilgpt2_linear_int8", {"preempted"}),
        ("add", set()),
        ("branch", set()),
    ],
)
def test_recorded_traces_give_exactly_these(found, trace, rules):
    assert set(found(trace)) == rules


def test_each_fault_of_a_decoder_goes_when_it_is_mended(found):
    faults = found("decoder_faulty", files="decoder_faulty")
    expected = {"decomposed-attention", "decomposed-gelu", "needless-expand", "all-logits"}
    assert set(faults) - MEASUREMENT == expected
    assert "at mlp.1, model.py:" in faults["decomposed-gelu"].evidence
    assert "float32[1,64,1000]" in faults["all-logits"].evidence
    stakes = [faults[rule].at_stake_ms for rule in faults if rule in expected]
    assert stakes == sorted(stakes, reverse=True)
    assert found("decoder_mended", files="decoder_mended") == {}


def test_the_figures_are_those_of_the_trace(found):
    preempted = found("resnet18_xnnpack_preempted")["preempted"]
    assert preempted.at_stake_ms == pytest.approx(31.7 - 19.4, abs=0.1)
    assert "24 of its 25" in found("distilgpt2_conv1d_int8")["skipped-by-quantiser"].sentence


def test_only_the_skipped_layers_are_at_stake(found):
    layers = kernel(f"{INT8} #1", 2 * MS), kernel(f"{FLOAT} #1", 8 * MS)
    attention = kernel("Batch Matrix Multiply (NC, F32) GEMM #1", 5 * MS)
    assert found(run(delegate(*layers, attention)))["skipped-by-quantiser"].at_stake_ms == 8


@pytest.mark.parametrize(
    "steps",
    [
        [int8(), delegate(kernel("Batch Matrix Multiply (NC, F32) GEMM #1", 30 * MS))],
        [int8(), delegate(kernel(f"{FLOAT} #1", MS // 10))],
        [delegate(kernel(f"{FLOAT} #1", MS // 5))],
        [op("addmm", 20_000)],
        [op("sort", 50 * MS), op("addmm", MS)],
        [int8(), op("eq", MS), op("where", MS)],
        [int8(), op("pow", MS), op("mean", 10), op("rsqrt", 10), op("mul", 10), op("tanh", 10)],
        [int8(), op("expand_copy", 5 * MS)],
    ],
    ids=[
        "attention's products stay float",
        "a small head stays float",
        "too fast to quantise",
        "too fast to delegate",
        "little to delegate",
        "an ordinary mask",
        "the pow of a norm",
        "an expand of unknown shape",
    ],
)
def test_a_healthy_model_gets_nothing(found, steps):
    assert found(*[run(*steps)] * 8) == {}


def test_a_hidden_state_is_not_logits(found):
    assert "all-logits" not in found("encoder_xnnpack", files="encoder_xnnpack")


def test_failed_runs_are_not_judged(found):
    assert found(run(op("convolution", 50 * MS), error=18)) == {}


def test_a_cold_first_run(found):
    rest = [run(int8())] * 6
    assert found(load(), run(int8(16)), *rest)["cold-first-run"].at_stake_ms == 6
    assert found(load(), run(int8(11)), *rest) == {}
    assert found(run(int8(16), sequence=5), *rest) == {}  # it had been warmed up
    assert found(run(int8(16)), run(int8(20)), *rest) == {}  # as slow as later ones


def test_preemption_comes_first_and_a_cost_paid_once_last(found):
    def runs(**facts):
        return [run(delegate(kernel(f"{FLOAT} #1", ms * MS)), **facts) for ms in (90, 5, 5, 5, 5)]

    assert list(found(*runs())) == ["float-arithmetic", "cold-first-run"]
    assert list(found(*runs(cpu_ns=MS))) == ["preempted", "float-arithmetic"]


def test_preemption_from_medians_unless_cpu_time_clears_it(found):
    def runs(**facts):
        hit = [[int8(12 if step == n % 5 else 2) for step in range(5)] for n in range(11)]
        return [run(*steps, **facts) for steps in hit]

    assert found(*runs())["preempted"].at_stake_ms == 10
    assert found(*runs(cpu_ns=20 * MS)) == {}


def test_preemption_of_a_single_run_from_cpu_time(found):
    assert found(run(int8(30), cpu_ns=10 * MS))["preempted"].at_stake_ms == 20
    assert found(run(int8(30), cpu_ns=10 * MS, threads=4)) == {}  # it waited for its pool
    assert found(run(delegate(unexplained=30 * MS), cpu_ns=MS)) == {}  # or for an accelerator


def test_the_manual_has_a_row_for_each_rule():
    manual = (ROOT / "docs" / "reports.md").read_text("utf-8")
    section = manual.partition("## Findings")[2].partition("\n## ")[0]
    assert section.count("\n| `") == len(rules(with_model=True))


def test_work_inside_a_loop_is_not_blamed_on_the_partitioner(found):
    for files in "loop", None:
        findings = found("loop", files=files)
        assert "inside-control-flow" in findings and "no-delegate" not in findings
    assert "at inside, model.py:" in found("loop", files="loop")["inside-control-flow"].evidence


def test_only_the_work_inside_a_branch_gets_that_advice(found):
    jump, move = (Step(name, (), 100, None) for name in ("JF_CALL", "MOVE_CALL"))
    inside, outside = op("addmm", 3 * MS), op("convolution", 2 * MS)
    findings = found(run(jump, inside, move, outside, jump, op("sin", 10), move))
    assert {rule: finding.at_stake_ms for rule, finding in findings.items()} == {
        "inside-control-flow": 3,
        "no-delegate": 2,
    }
    assert set(found(run(outside, jump, op("sin", 10), move))) == {"no-delegate"}


def test_bounds_far_above_the_inputs_that_ran(explained):
    def findings(name, *sides):
        model = read_program(MODELS / f"{name}.pte")
        shapes = [side and ((8, 3, side, side),) for side in sides]
        runs = [run(overhead=MS, fingerprint=model.fingerprint, shapes=each) for each in shapes]
        profile = profile_of(trace_bytes(*runs))
        return {f.rule: f for f in explain(profile, ModelFiles(model)).findings}

    big, small = (
        read_program(MODELS / f"{n}_bounds.pte").methods["forward"] for n in ("big", "small")
    )
    stake = findings("big_bounds", 4, 8)["bounds-above-inputs"].at_stake_bytes
    assert big.planned_bytes - small.planned_bytes <= stake <= big.planned_bytes
    assert findings("small_bounds", 4, 8) == {}
    assert findings("big_bounds", 4, 3000) == {}
    assert findings("big_bounds", 4, None) == {}  # the other run may have been large


def test_weights_stored_twice(found):
    assert found("tied", files="tied")["weights-stored-twice"].at_stake_bytes == 1000 * 16 * 4
