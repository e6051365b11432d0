"""`tune --text` on tiny models, with the real exporters, runtime and ExecuTorch's own runner."""

import json
import re
import shutil
from pathlib import Path

import pytest

from etprof._base import extras
from etprof._model import program_slots as slots
from etprof._model.program import read_program
from etprof._model.storage import ModelFile
from etprof._pytorch.link import PyTorch, PyTorchError
from support.formats import keys_in, stored_json
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS, ROOT
from support.tools import assert_refused, torch_python

ON_HOST = ("--device", "host", "--threads", 1)


class SharedPyTorch(PyTorch):
    """Every command gets this one, so that PyTorch is imported once. It notes the steps."""

    def __init__(self):
        super().__init__(Path(torch_python()))
        self.steps, self.failures = [], {}

    def language(self, step, progress, **arguments):
        if step in self.failures:
            raise self.failures.pop(step)
        self.steps.append(step)
        return super().language(step, progress, **arguments)

    def close(self):
        pass


@pytest.fixture(scope="module")
def pytorch():
    shared = SharedPyTorch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setattr("etprof._pytorch.link.PyTorch", lambda python: shared)
        yield shared
    PyTorch.close(shared)


@pytest.fixture(scope="module")
def models(run_with_pytorch, pytorch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("language") / "it's here"
    folder.mkdir()
    run_with_pytorch(ROOT / "tests" / "pytorch" / "tiny_language_models.py", folder)
    return folder


def tune(models, source, output, *options):
    text = ["--text", models / "text.txt"]
    return run_etprof("tune", models / source, *text, "-o", models / output, *options, *ON_HOST)


def least_size(models, source, output, *options):
    """The size that a refusal advises."""
    refusal = tune(models, source, output, "--max-size", "1KB", *options)
    assert refusal.returncode == 2
    return re.search(r"Allow ([\d.]+KiB)", unwrapped(refusal.stderr))[1]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def chat(models, pytorch):
    """A Llama, whose tuning is interrupted with one layer still to round."""
    limit = f"{float(least_size(models, 'llama', 'chat.pte')[:-3]) + 12}KiB"
    options = ["--max-size", limit, "--format", "json"]
    pytorch.failures["lower"] = KeyboardInterrupt()
    assert tune(models, "llama", "chat.pte", *options).returncode == 130
    assert not (models / "chat.pte").exists()
    [rounded] = (models / "chat.tuning").glob("*-rounded")
    whole = files_in(rounded)
    max(rounded.iterdir(), key=lambda path: path.stat().st_mtime_ns).unlink()
    next((models / "chat.tuning").glob("*-rounded.json")).unlink()

    pytorch.steps.clear()
    pytorch.failures["try_runner"] = KeyboardInterrupt()
    tune(models, "llama", "chat.pte", *options)
    assert pytorch.steps == ["fetch", "round", "lower", "simulate"]
    assert files_in(rounded) == whole

    pytorch.steps.clear()
    result = tune(models, "llama", "chat.pte", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert pytorch.steps == ["fetch", "try_runner"]
    return json.loads(result.stdout)


def test_the_file_fits_and_is_as_good_as_its_simulation(chat, models):
    assert chat["size_bytes"] == (models / "chat.pte").stat().st_size <= chat["max_size_bytes"]
    assert chat["passed"] and not (models / "chat.tuning").exists()
    assert chat["quality"]["kl"] == pytest.approx(chat["simulated_kl"], rel=0.1)
    assert {layer["bits"] for layer in chat["layers"]} == {4, 8}


def test_the_json_holds_all_that_version_1_did(chat):
    assert keys_in(chat) >= keys_in(stored_json("tune/v1-language.json"))


def test_the_layers_harms_add_up_to_the_divergence(chat):
    predicted = sum(layer["kl_at_4_bits"] for layer in chat["layers"] if layer["bits"] == 4)
    assert 0.5 * predicted < chat["quality"]["kl"] < 1.5 * predicted


def test_it_talks_with_the_tokenizer_beside_it(chat, models):
    assert files_in(models / "chat.tokenizer").items() <= files_in(models / "llama").items()
    assert Path(chat["files"]["tokenizer"]).is_file()
    result = run_etprof("llm", models / "chat.pte", "--prompt", "hi there", *ON_HOST)
    assert result.returncode == 0, result.stderr


def assert_table_is_stored_once(model, table_bytes):
    file = ModelFile(model.read_bytes())
    segments = file.root().tables(slots.Program.segments)
    spans = [(segment.scalar(0, "Q"), segment.scalar(1, "Q")) for segment in segments]
    assert spans == sorted(spans, key=lambda span: span[0])
    constants_end = spans[0][1]
    assert sum(size for offset, size in spans[1:] if offset < constants_end) == table_bytes


def steps_between_attention_and_logits(model):
    names = [step.name for step in read_program(model).methods["forward"].instructions]
    return names[next(n for n, name in enumerate(names) if "custom_sdpa" in name) + 1 :]


def test_the_tied_table_is_stored_once_and_a_block_is_one_call(chat, models):
    assert_table_is_stored_once(models / "chat.pte", chat["layers"][0]["size_bytes"])
    assert len(steps_between_attention_and_logits(models / "chat.pte")) == 3
    assert run_etprof("inspect", models / "chat.pte").returncode == 0


def test_an_export_llm_file_at_its_least_size_fails_a_bound_that_it_misses(models):
    tokenizer = ["--tokenizer", models / "llama" / "tokenizer.json"]
    limit = least_size(models, "llama3.pt2", "least.pte", *tokenizer)
    options = ["--max-size", limit, "--max-kl", 0.001, "--format", "json"]
    result = tune(models, "llama3.pt2", "least.pte", *tokenizer, *options)
    found = json.loads(result.stdout)
    assert result.returncode == 1 and not found["passed"]
    assert re.fullmatch(r"The model has a KL divergence of .*, over 0.001\.", *found["failures"])
    bits = {layer["name"]: layer["bits"] for layer in found["layers"]}
    assert (bits["tok_embeddings"], bits["layers.0.feed_forward.w2"]) == (4, 8)
    assert "output" not in bits
    assert found["quality"]["kl"] == pytest.approx(found["simulated_kl"], rel=0.1)
    assert_table_is_stored_once(models / "least.pte", found["layers"][0]["size_bytes"])


def test_gpt2_gets_8_bits_without_a_size_and_a_runners_failure_is_told(models, pytorch):
    pytorch.failures["try_runner"] = PyTorchError("RuntimeError: it broke")
    result = tune(models, "gpt2", "gpt2.pte")
    said = unwrapped(result.stdout)
    assert result.returncode == 1, result.stderr
    assert said.startswith("gpt2.pte FAILS its checks. ExecuTorch's own runner cannot run it")
    assert "Every layer has 8 bits" in said and "wte (also the output layer) 1 0" in said
    assert float(re.search(r"KL divergence: ([\d.e-]+)", said)[1]) < 0.005


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "mine"}, "never runs a model's own code"),
        ({"model_type": "t5"}, "not a decoder-only language model"),
        ({"quantization_config": {}}, "already quantised"),
        ({"tie_word_embeddings": False}, "lack lm_head.weight"),
        ({"max_position_embeddings": 40}, "at most 40 tokens"),
    ],
)
def test_a_model_that_cannot_be_tuned_is_refused_and_its_code_never_runs(
    models, tmp_path, change, cause
):
    folder = shutil.copytree(models / "llama", tmp_path / "model")
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "mine.Config", "AutoModelForCausalLM": "mine.Model"}
    config = json.loads((folder / "config.json").read_text()) | {"auto_map": classes} | change
    (folder / "config.json").write_text(json.dumps(config))
    result = tune(models, folder, tmp_path / "out.pte", "--context", 64)
    assert result.returncode == 2 and cause in unwrapped(result.stderr)
    assert [*tmp_path.iterdir()] == [folder]


def test_an_export_of_another_kind_of_model_is_refused(models):
    export = MODELS / "mixed_xnnpack.etrecord"
    result = tune(models, export, "other.pte", "--tokenizer", models / "llama")
    assert_refused(result, "does not take tokens", "model.use_sdpa_with_kv_cache=True")


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("llama3.pt2", [], "needs --tokenizer"),
        ("llama3.pt2", ["--tokenizer", ".", "--context", 64], "cannot change an export"),
        ("llama", ["--min-sqnr", 20], "--max-kl or --min-top1"),
        ("llama", ["--tokenizer", "missing.json"], "missing.json: no such file"),
    ],
)
def test_options_that_cannot_work_are_refused_at_once(models, source, options, cause):
    assert_refused(tune(models, source, "never.pte", *options), cause)


def test_a_missing_extra_is_told_before_the_model_is_read(models, pytorch, monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda extra: False)
    monkeypatch.setattr(extras, "is_launcher_environment", lambda: False)
    pytorch.steps.clear()
    assert_refused(tune(models, "llama", "never.pte"), '"tokenizer" extra')
    assert pytorch.steps == []


def test_a_name_without_a_text_is_refused():
    assert_refused(run_etprof("tune", "owner/model"), "--text")
    assert_refused(run_etprof("tune", "owner/model", "--context", 64), "--text")
    assert_refused(run_etprof("tune", "owner/model", "--text", "a", "--inputs", "b"), "--inputs")
