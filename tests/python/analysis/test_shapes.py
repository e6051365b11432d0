"""The shapes that ran, in place of a model's bounds."""

from types import SimpleNamespace

import pytest

from etprof._analysis.layers.results import Explanation, Origin
from etprof._analysis.layers.shapes import with_shapes
from etprof._document.report.build import render, report_on
from etprof._model.files import ModelFiles
from etprof._model.program import read_program
from etprof._model.tensors import TensorInfo
from support.explaining import trace_of
from support.paths import MODELS
from support.traces import op, run, trace_bytes


@pytest.mark.parametrize(
    ("bounds", "ran", "shown"),
    [
        ((1, 511, 1536), 16, "[1,16,1536]"),
        ((511, 511), 16, "[16,16]"),
        ((1, 511, 1536), 511, "[1,511,1536]"),
        ((1, 511, 255), 16, "[<=1,511,255]"),  # 255 may be half the tokens
        ((1, 1536), 16, "[<=1,1536]"),  # one of these changes, and not as the input does
    ],
)
def test_a_tensor_is_resized_only_where_the_inputs_say_how(bounds, ran, shown):
    method = SimpleNamespace(inputs=[SimpleNamespace(tensor=TensorInfo("int64", (1, 511), True))])
    weight, result = TensorInfo("float32", (9, 1536)), TensorInfo("", bounds, True)
    explanation = Explanation((Origin("embedding", inputs=(weight,), outputs=(result,)),), (0,))
    (origin,) = with_shapes(explanation, method, ((1, ran),)).origins
    assert (origin.inputs, str(origin.outputs[0])) == ((weight,), shown)


def test_a_bound_that_is_also_a_fixed_size_stays_a_bound():
    program = read_program(MODELS / "prompt_and_decode.pte")
    step = run(op("embedding", 5), fingerprint=program.fingerprint, shapes=((1, 16), (1,)))
    report = report_on(trace_of(trace_bytes(step)), ModelFiles(program))
    text = render(report, details=True).decode()
    assert "Inputs [1,16] [1]" in text
    assert "float32[16,128] int64[1,16] -> float32[<=1,128,128]" in text
