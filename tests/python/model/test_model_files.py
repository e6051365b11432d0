"""The readers of .pte files and ETRecords, on good, wrong and damaged input."""

import contextlib
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etprof import EtprofError
from etprof._analysis.explain import explain
from etprof._model import record, storage
from etprof._model.files import ModelFiles
from etprof._model.program import read_program
from etprof._model.record import read_record
from support.explaining import GRAPH, MEMBERS, assert_explains, json_members, zipped
from support.fuzzing import assert_short_fuzz_finds_nothing
from support.paths import MODELS, TRACES


def rewritten(path, edit, name="mixed_xnnpack", **options):
    """A copy of a record whose JSON members `edit` has changed, without its pickles."""
    members = json_members(name)
    edit(members)
    path.write_bytes(zipped(((n, json.dumps(m)) for n, m in members.items()), **options))
    return path


def first_node(tmp_path, **metadata):
    def edit(members):
        members[GRAPH]["graph_module"]["graph"]["nodes"][0]["metadata"].update(metadata)

    return read_record(rewritten(tmp_path / "r", edit)).methods["forward"].nodes[1][0]


@pytest.mark.parametrize("name", ["add", "dtypes", "channels_last", "lookup", "mixed_xnnpack"])
def test_inputs_and_outputs_are_those_of_pytorch(name):
    method = read_program(MODELS / f"{name}.pte").methods["forward"]
    arrays = np.load(MODELS / f"{name}.npz")
    for side, values in ("input", method.inputs), ("output", method.outputs):
        expected = [(str(arrays[k].dtype), arrays[k].shape) for k in arrays if k.startswith(side)]
        assert [(value.tensor.dtype, value.tensor.shape) for value in values] == expected


def test_weights_are_not_read(monkeypatch):
    monkeypatch.setattr(storage, "MAX_STRUCTURE_BYTES", 20_000)
    assert read_program(MODELS / "convnet_xnnpack.pte").methods  # of 288,000 bytes
    with pytest.raises(EtprofError):
        read_program(MODELS / "chain400.pte")

    opened, open_member = [], zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda z, n: opened.append(n) or open_member(z, n))
    read_record(MODELS / "layers_xnnpack.etrecord")
    assert opened == list(MEMBERS)


@pytest.mark.parametrize(
    ("reader", "path", "cause"),
    [
        (read_program, MODELS / "missing.pte", "cannot read"),
        (read_program, MODELS, "cannot read"),
        (read_program, TRACES / "damaged" / "empty.etdump", "empty"),
        (read_program, MODELS / "two_linears.ptd", "weights"),
        (read_program, MODELS / "two_linears.etrecord", "ETRecord"),
        (read_program, TRACES / "runtime" / "add.etdump", "a trace"),
        (read_record, MODELS / "missing.etrecord", "cannot read"),
        (read_record, MODELS / "add.pte", "not an ETRecord"),
        (read_record, MODELS / "add.npz", "no debug_handle_map"),
    ],
)
def test_the_wrong_file_is_named(reader, path, cause):
    with pytest.raises(EtprofError, match=cause) as refusal:
        reader(path)
    assert str(refusal.value).startswith(f"{path}: ")


@pytest.mark.parametrize("name", ["add.pte", "layers_xnnpack.pte", "layers_xnnpack.etrecord"])
def test_a_cut_file_is_refused(tmp_path, name):
    data = (MODELS / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 9 // 10])
    with pytest.raises(EtprofError, match="cut or damaged"):
        (read_program if name.endswith(".pte") else read_record)(tmp_path / name)


def test_a_record_past_the_limit_is_refused_before_it_is_unzipped(monkeypatch):
    monkeypatch.setattr(record, "MAX_JSON_BYTES", 1000)
    with pytest.raises(EtprofError, match="limit of 1,000 bytes"):
        read_record(MODELS / "mixed_xnnpack.etrecord")


@pytest.mark.parametrize(
    ("stack", "source"),
    [
        (r'File "C:\env\site-packages\timm\net.py", line 3, in f' "\n    x", "timm/net.py:3"),
        ('File "a.py", line 1, in f\n  File "<eval_with_key>.1", line 2, in g', "a.py:1"),
        ('File "a.py", line 1, in f\r\n  File "/v/dist-packages/torch/x.py", line 9', "a.py:1"),
        ('File "site-packages/torch/nn/x.py", line 9, in g', "torch/nn/x.py:9"),
        ("", None),
    ],
)
def test_the_source_is_the_innermost_line_outside_pytorch(tmp_path, stack, source):
    assert first_node(tmp_path, stack_trace=stack).source == source


@pytest.mark.parametrize(
    ("path", "layer"),
    [
        ("blocks.3.mlp", "blocks.3.mlp"),
        ("blocks.slice(None, 16, None).3.mlp", "blocks.3.mlp"),
        ("blocks.slice(None, -1, None).3", "blocks.3"),
        ("blocks.slice(2, None, None).3", "blocks.slice(2, None, None).3"),
        ("_empty_nn_module_stack_from_metadata_hook", None),
    ],
)
def test_a_layer_has_its_name_in_the_model(tmp_path, path, layer):
    stack = f"L__self__,,m.Net;L__self__{path},{path},m.Block"
    assert first_node(tmp_path, nn_module_stack=stack).layer == layer


def test_a_record_whose_unpacking_has_no_bound_is_refused(tmp_path):
    with pytest.raises(EtprofError, match="another method than deflate"):
        read_record(rewritten(tmp_path / "r", len, compression=zipfile.ZIP_BZIP2))


def test_a_backend_that_maps_its_events_is_believed(explained, tmp_path):
    def edit(members):
        members["delegate_map"]["forward"]["0"]["delegate_map"] = {name: [1]}

    profile, _ = explained("mixed_xnnpack")
    name = profile.rows[0].name
    files = ModelFiles(record=read_record(rewritten(tmp_path / "r", edit)))
    origin = explain(profile, files).origins[0]
    assert (origin.layer, origin.inferred) == ("a", False)


@pytest.mark.parametrize("target", ["model_file", "record_file"])
def test_a_short_fuzz_finds_nothing(target, tmp_path):
    assert_short_fuzz_finds_nothing(target, tmp_path, runs=300)


JUNK = st.sampled_from(
    [None, -1, 1e999, "", "a,b.,c;", "a,.b,c", "a,\ud800,c", [], [[]], {}, {"as_int": "x"}]
)


@settings(max_examples=100)
@given(st.data())
def test_a_damaged_record_gives_an_answer_or_one_error(tmp_path_factory, data):
    def edit(members):
        graph = members[GRAPH]["graph_module"]["graph"]
        holder = data.draw(st.sampled_from([members, graph["nodes"], graph["tensor_values"]]))
        while True:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            key = data.draw(st.sampled_from(keys))
            inner = holder[key]
            if not (inner and isinstance(inner, dict | list) and data.draw(st.integers(0, 5))):
                holder[key] = data.draw(JUNK)
                return
            holder = inner

    path = rewritten(tmp_path_factory.getbasetemp() / "junk.etrecord", edit, "variety_xnnpack")
    with contextlib.suppress(EtprofError):
        model = read_program(MODELS / "variety_xnnpack.pte")
        assert_explains("variety_xnnpack", ModelFiles(model, read_record(path)))
