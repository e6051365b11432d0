"""Another export's files would give convincing, false layers."""

import zlib

import pytest

from etprof import EtprofError
from etprof._analysis.layers.matching import check_same_export
from etprof._model.program import read_program
from etprof._model.record import read_record
from support.explaining import RECORDED
from support.paths import MODELS, TRACES
from support.tools import assert_refused, etprof
from support.traces import load, op, run, trace_bytes, write_trace

TRACED = [*RECORDED, "add", "branch", "convnet_cpu", "convnet_xnnpack", "encoder_cpu"]


def accepted(check, *arguments, **files):
    try:
        check(*arguments, **files)
    except EtprofError as error:
        assert "not the" in str(error)
        return False
    return True


@pytest.mark.parametrize("trace", TRACED)
def test_without_a_trailer_only_the_traces_own_files_fit(explained, trace):
    assert [name for name in TRACED if accepted(explained, trace, model=name)] == [trace]
    own_record = [trace] if trace in RECORDED else []
    assert [name for name in RECORDED if accepted(explained, trace, record=name)] == own_record
    assert [name for name in RECORDED if accepted(explained, trace, trace, name)] == own_record


@pytest.mark.parametrize("name", RECORDED)
def test_a_record_is_checked_against_its_model_without_a_trace(name):
    model = read_program(MODELS / f"{name}.pte")
    for other in RECORDED:
        record = read_record(MODELS / f"{other}.etrecord")
        assert accepted(check_same_export, model, record) == (other == name), other


def test_a_record_of_the_same_layers_in_other_sizes_is_refused(explained):
    with pytest.raises(EtprofError, match=r"narrow\.etrecord: not the ETRecord.*\[256,128\]"):
        explained("two_linears", "two_linears", "two_linears_narrow")


def test_the_fingerprint_tells_apart_models_with_the_same_operators(explained):
    trace = trace_bytes(run(op("add", 5), fingerprint=read_program(MODELS / "add.pte").fingerprint))
    assert accepted(explained, trace, "add")
    with pytest.raises(EtprofError, match=r"bfloat16\.pte: not the model.*fingerprint"):
        explained(trace, "bfloat16")


def test_the_fingerprint_of_a_large_file_covers_its_two_ends():
    data = (MODELS / "convnet_cpu.pte").read_bytes()
    assert len(data) > 256 << 10
    expected = f"{zlib.crc32(data[: 128 << 10] + data[-128 << 10 :]):08x}{len(data):08x}"
    assert read_program(MODELS / "convnet_cpu.pte").fingerprint == expected


def test_a_method_that_the_model_lacks_is_refused(explained):
    with pytest.raises(EtprofError, match="lacks the method"):
        explained(trace_bytes(run(op("add", 5), method="encode", fingerprint="")), "add")


def test_a_run_that_failed_part_way_still_fits(explained):
    first = read_program(MODELS / "lookup.pte").methods["forward"].instructions[0]
    step = op(first.name.partition("::")[2], 5)
    assert accepted(explained, trace_bytes(run(step, error=18, fingerprint="")), "lookup")
    assert not accepted(explained, trace_bytes(run(step, fingerprint="")), "lookup")


def test_the_command_names_both_files():
    trace, record = TRACES / "runtime" / "mixed_xnnpack.etdump", MODELS / "layers_xnnpack.etrecord"
    assert_refused(etprof("report", trace, "--etrecord", record), trace, record)


def test_a_model_that_was_only_loaded_does_not_vouch_for_a_record(tmp_path):
    idle = load(model="idle.pte", fingerprint="f" * 16)
    trace = write_trace(tmp_path / "two.etdump", idle, run(op("add", 5)))
    record = MODELS / "layers_xnnpack.etrecord"
    assert_refused(etprof("report", trace, "--etrecord", record), trace, record)
