"""The one classification of events, and the one percentile."""

import numpy as np
import pytest

from etprof._analysis.stats import percentile, summarize
from etprof._base.kinds import readable_name
from support.explaining import profile_of
from support.traces import delegate, kernel, op, run, trace_bytes


def classes(trace):
    return {(r.instruction_id, r.name): (r.role, r.type, r.kind) for r in profile_of(trace).rows}


def test_a_custom_operator_is_an_operator_like_any_other():
    found = classes("llama_custom")
    assert found[33, "llama::custom_sdpa.out"] == ("operator", "llama::custom_sdpa", "custom_sdpa")
    assert found[33, "OPERATOR_CALL"] == ("wrapper", "OPERATOR_CALL", "framework")
    assert "other" not in {role for role, _, _ in found.values()}


def test_a_call_that_wraps_nothing_is_an_operator_by_role_and_by_kind():
    found = classes("choice")
    assert found[4, "OPERATOR_CALL"] == ("operator", "OPERATOR_CALL", "unnamed")
    assert found[3, "JF_CALL"] == ("other", "JF_CALL", "framework")


def test_a_node_keeps_its_ordinal_under_another_microkernel():
    def partition(*names):
        kernels = [kernel(f"Convolution (NHWC, F32) {name}", 1000) for name in names]
        return run(delegate(*kernels), op("convolution", 5))

    trace = trace_bytes(partition("IGEMM #1", "IGEMM #2"), partition("IGEMM #1", "GEMM #1"))
    rows = [row for row in profile_of(trace).rows if row.kind == "convolution"]
    assert [(row.label[-8:].strip(), row.ordinal) for row in rows] == [
        ("IGEMM #1", 1), ("IGEMM #2", 2), ("tion.out", 1), ("GEMM #1", 2),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("native_call_add.out", "add.out"),
        ("ETVK_COPY_INPUTS", "Vulkan: copy inputs"),
        ('{"kernel_name": "conv2d_pw", "dispatch_id": 0}', "conv2d_pw #0"),
        ('{"operator": {"name": "aten.relu.default"}, "kernel_name": "clamp"}', "relu (clamp)"),
        ('{"operator": 3, "kernel_name": "x"}', '{"operator": 3, "kernel_name": "x"}'),
        ('{"kernel_name": "cut', '{"kernel_name": "cut'),
        ("7", "event 7"),
    ],
)
def test_readable_names(stored, shown):
    assert readable_name(stored) == shown


def test_there_is_one_90th_percentile():
    values = np.arange(1, 11)
    assert percentile(values, 90) == pytest.approx(9.1) == summarize(values).p90
    assert percentile([3.0], 99) == 3
