import json
import shutil
import subprocess
from functools import cache
from itertools import combinations
from pathlib import Path

import pytest

from etprof._build.toolchain import executorch, native
from etprof._commands.inspect import runtime
from etprof._model.arenas import lifetimes_of
from etprof._model.program import read_program
from support.browser import opened
from support.formats import assert_contains, stored_json
from support.in_process import run_etprof
from support.paths import MODELS, TRACES
from support.tools import assert_refused

ALL = sorted(MODELS.rglob("*.pte"))
NOT_LOADED = {"options/too_old", "options/schema_too_new"}


def name_of(path):
    return Path(path).relative_to(MODELS).with_suffix("").as_posix()


@cache
def inspected(name, *options):
    result = run_etprof("inspect", MODELS / f"{name}.pte", "--format", "json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def forward(name):
    return next(method for method in inspected(name)["methods"] if method["name"] == "forward")


@pytest.fixture(scope="module")
def runtime_facts(tmp_path_factory):
    """What ExecuTorch's own runtime says, as rows of fields."""
    build, source = tmp_path_factory.mktemp("facts"), Path(__file__).with_name("runtime_facts")
    settings = {
        "CMAKE_MAKE_PROGRAM": native.ninja(),
        "CMAKE_CXX_COMPILER": native.compiler(),
        "CMAKE_PREFIX_PATH": executorch.sdk(),
    }
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run([native.cmake(), "-GNinja", "-S", source, "-B", build, *flags], check=True)
    subprocess.run([native.cmake(), "--build", build], check=True)
    printed = subprocess.check_output([build / "runtime_facts", *ALL], encoding="utf-8")
    return [line.split("\t") for line in printed.splitlines()]


def test_planned_bytes_are_the_runtimes_for_every_model(runtime_facts):
    theirs = {(name_of(r[1]), r[2]): int(r[3]) for r in runtime_facts if r[0] == "planned"}
    ours = {
        (name, method["name"]): method["planned_bytes"]
        for name in dict.fromkeys(name for name, _ in theirs)
        for method in inspected(name)["methods"]
    }
    assert ours == theirs
    assert set(map(name_of, ALL)) - {name for name, _ in theirs} <= NOT_LOADED


def test_the_list_of_operators_is_the_runtimes(runtime_facts, tmp_path):
    theirs = {row[1] for row in runtime_facts if row[0] == "operator"}
    (tmp_path / "operators.txt").write_text("".join(f"{name}\n" for name in sorted(theirs)))
    extra = {name for name in theirs if name.startswith("torchao::")}  # on aarch64 only
    assert runtime.operators() == theirs - extra, f"copy {tmp_path}/operators.txt over ours"
    assert {row[1] for row in runtime_facts if row[0] == "backend"} >= runtime.BACKENDS


def test_tensors_that_are_alive_together_do_not_overlap():
    """The exporter's own plan is the witness for our lifetimes."""
    for path in ALL:
        for method in read_program(path).methods.values():
            lifetimes = lifetimes_of(method)
            for one in lifetimes:
                assert one.allocation.offset + one.size <= method.arenas[one.allocation.arena], path
            for low, high in combinations(sorted(lifetimes, key=lambda t: t.allocation), 2):
                if low.allocation.arena == high.allocation.arena:
                    apart = low.allocation.offset + low.size <= high.allocation.offset
                    assert apart or low.last < high.first or high.last < low.first, (
                        path,
                        low,
                        high,
                    )


@pytest.mark.parametrize("name", ["mixed_xnnpack", "llm_positions"])
def test_the_json_holds_all_that_version_1_did(name):
    assert_contains(inspected(name), stored_json(f"inspect/v1-{name}.json"))


def test_a_small_method_whole():
    method = forward("add")
    assert [(each["dtype"], each["shape"]) for each in method["inputs"]] == [
        ("float32", [2, 2])
    ] * 2
    assert [(each["name"], each["calls"]) for each in method["operators"]] == [("aten::add.out", 1)]
    assert (method["planned_bytes"], method["peak"]["bytes"]) == (48, 48)
    names = [(tensor["name"], tensor["role"]) for tensor in method["peak"]["tensors"]]
    assert sorted(names) == [
        ("aten::add.out", "output"),
        ("input 0", "input"),
        ("input 1", "input"),
    ]


def test_the_peak_of_an_llm_is_its_cache_and_its_attention():
    method = forward("llama_plain")
    peak, caches = method["peak"], 2 * 2 * (2 * 512 * 8 * 4)
    assert (method["state_bytes"], method["inputs"][0]["dynamic"]) == (caches, True)
    assert sum(tensor["bytes"] for tensor in peak["tensors"]) == peak["bytes"]
    assert peak["bytes"] == max(method["live_bytes"]) > 0.7 * method["planned_bytes"]
    assert next(iter(peak["layers"])) == "layers.*.attention.SDPA"
    assert peak["tensors"][0]["tensor"].endswith("4,31,512]")
    state = {tensor["name"] for tensor in peak["tensors"] if tensor["role"] == "state"}
    assert state == {f"layers.{n}.attention.kv_cache.{kv}_cache" for n in "01" for kv in "kv"}


def test_state_outside_the_plan_is_counted():
    assert (forward("counter")["state_bytes"], forward("counter")["unplanned_state_bytes"]) == (
        16,
        0,
    )
    assert forward("counter_unplanned")["unplanned_state_bytes"] == 16


def test_weights_are_counted_wherever_they_are():
    floats = 32 * 128 + 128 + 128 * 2 + 2
    (share,) = inspected("two_linears")["weights"]
    assert share == {"user": "XnnpackBackend", "bytes": 4 * floats, "external_bytes": 4 * floats}
    assert inspected("two_linears")["weights_not_given"] == 4
    assert inspected("two_linears", "--data", MODELS / "two_linears.ptd")["weights_not_given"] == 0
    assert inspected("linear_external")["weights"][0]["external_bytes"] == 4 * (9 + 3)
    assert inspected("convnet_cpu")["weight_bytes"] == inspected("convnet_xnnpack")["weight_bytes"]


def test_partitions_and_what_lies_outside_them():
    method = forward("layers_xnnpack")
    assert method["partitions"][0]["operators"]["Convolution"] == 5
    assert [(each["name"], each["layers"]) for each in method["operators"]] == [
        ("aten::mean.out", ["(root)"])
    ]


def test_what_the_runtime_lacks(tmp_path):
    custom = inspected("llama_custom")
    assert custom["missing_operators"] == []
    assert (custom["llm"]["context"], custom["llm"]["tokens_per_call"]) == (512, 31)
    assert inspected("llama_plain")["missing_operators"] == []

    data = (MODELS / "mixed_xnnpack.pte").read_bytes()
    (tmp_path / "npu.pte").write_bytes(data.replace(b"XnnpackBackend", b"SomeNpuBackend"))
    other = json.loads(run_etprof("inspect", tmp_path / "npu.pte", "--format", "json").stdout)
    assert other["missing_backends"] == ["SomeNpuBackend"]
    # Its calls do not say which of their tensors are results.
    assert other["methods"][0]["live_bytes"] == forward("mixed_xnnpack")["live_bytes"]
    steps = read_program(tmp_path / "npu.pte").methods["forward"].instructions
    known = read_program(MODELS / "mixed_xnnpack.pte").methods["forward"].instructions
    assert [step.outputs for step in steps] == [step.outputs for step in known]


def test_a_model_that_the_runtime_no_longer_loads_is_called_so():
    assert [name for name in map(name_of, ALL) if inspected(name)["too_old"]] == ["options/too_old"]


def test_a_tied_embedding_is_stored_twice():
    (finding,) = inspected("tied")["findings"]
    assert (finding["rule"], finding["at_stake_bytes"]) == ("weights-stored-twice", 1000 * 16 * 4)
    assert "for kernels and for XnnpackBackend" in finding["evidence"]
    # An embedding and an output layer of one size, with different values.
    assert inspected("decoder_faulty")["findings"] == []


def test_weights_that_differ_in_one_byte_are_not_copies(tmp_path):
    data = bytearray((MODELS / "tied.pte").read_bytes())
    data[read_program(MODELS / "tied.pte").methods["forward"].weights[0].place + 10_000] ^= 1
    (tmp_path / "m.pte").write_bytes(data)
    result = run_etprof("inspect", tmp_path / "m.pte", "--format", "json")
    assert json.loads(result.stdout)["findings"] == []


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_lifetimes_are_drawn(form):
    text = run_etprof("inspect", MODELS / "llama_plain.pte", "--format", form, "--top", 0).stdout
    (cache,) = (line for line in text.splitlines() if "layers.1.attention.kv_cache.k_cache" in line)
    assert "█" * 20 in cache
    assert "░█" in text and "█░" in text


def test_the_page_starts_with_the_peak_and_its_rows_open(browser, tmp_path):
    path = tmp_path / "m.html"
    assert run_etprof("inspect", MODELS / "llama_plain.pte", "-o", path, "--top", 3).returncode == 0
    with opened(browser, path, viewport={"width": 390, "height": 800}) as page:
        peak = page.locator(".card").first
        assert peak.locator("canvas").bounding_box()["y"] < 800
        assert "layers.0.attention.SDPA" in peak.inner_text()
        heights = peak.locator(".span:visible").evaluate_all("all => all.map(e => e.offsetHeight)")
        assert heights == [12] * 3
        peak.locator(".foot button").click()
        assert peak.locator(".span:visible").count() > 3
        assert "more)" not in page.inner_text("main")


def test_a_float_embedding_in_a_quantised_model_is_found(tmp_path):
    (finding,) = inspected("accuracy/tagger_int8")["findings"]
    assert (finding["rule"], finding["at_stake_bytes"]) == ("float-embedding", 600 * 32 * 3)
    assert inspected("lookup")["findings"] == inspected("accuracy/detector_int8")["findings"] == []


def test_a_weight_that_several_partitions_pack_is_found():
    (finding,) = inspected("accuracy/unrolled")["findings"]
    assert (finding["rule"], finding["at_stake_bytes"]) == ("weights-packed-again", 5 * 96 * 96 * 4)
    assert "used by 6 partitions" in finding["evidence"]
    assert inspected("layers_xnnpack")["findings"] == []


@pytest.mark.parametrize(
    ("name", "rule"), [("tagger_int8", "float-embedding"), ("unrolled", "weights-packed-again")]
)
def test_a_profile_has_those_findings_too(name, rule):
    model = MODELS / f"accuracy/{name}.pte"
    result = run_etprof("profile", model, "--device", "host", "--runs", 3, "--format", "json")
    assert rule in [finding["rule"] for finding in json.loads(result.stdout)["findings"]]


@pytest.mark.parametrize("name", ["methods", "scalars", "edge_shapes", "unplanned", "loop", "text"])
def test_unusual_methods_can_be_shown(name):
    result = run_etprof("inspect", MODELS / f"{name}.pte")
    assert (result.returncode, "Planned memory" in result.stdout) == (0, True), result.stderr


def test_bad_input_is_refused(tmp_path):
    model = shutil.copy(MODELS / "add.pte", tmp_path)
    assert_refused(run_etprof("inspect", TRACES / "runtime" / "add.etdump"), "a trace")
    assert_refused(run_etprof("inspect", model, "--data", model), "not a .ptd")
    (tmp_path / "link.json").symlink_to(model)
    assert_refused(run_etprof("inspect", model, "-o", tmp_path / "link.json"), "overwrite")
    record = MODELS / "choice.etrecord"
    assert_refused(run_etprof("inspect", model, "--etrecord", record), "not the ETRecord")
