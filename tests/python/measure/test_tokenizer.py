"""Tokenizer files of each kind, chat templates, and texts cut into windows."""

import base64
import io
import json
import tracemalloc
from pathlib import Path

import pytest
import sentencepiece
import tokenizers

from etprof._base.errors import EtprofError
from etprof._measure.text import TextWindows
from etprof._measure.tokenizer import load_tokenizer
from support.llms import QUICK, as_words, llm_json, write_text, write_tokenizer
from support.paths import MODELS

SENTENCE = "the quick brown fox jumps over the lazy dog"


def write_sentencepiece():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.Train(
        sentence_iterator=iter([SENTENCE, "pack my box with five dozen jugs"]),
        model_writer=model,
        model_type="bpe",
        vocab_size=96,
        minloglevel=2,
    )
    Path("tokenizer.model").write_bytes(model.getvalue())
    return Path("tokenizer.model")


def write_tiktoken(line_end="\n"):
    """Its ids are the bytes, then "he", "the", " the" and "12", and then other pairs to 990."""
    pairs = (bytes([128 + n // 32, 128 + n % 32]) for n in range(730))
    tokens = [*(bytes([n]) for n in range(256)), b"he", b"the", b" the", b"12", *pairs]
    lines = (f"{base64.b64encode(token).decode()} {n}{line_end}" for n, token in enumerate(tokens))
    Path("tokenizer.model").write_text("".join(lines), newline="")
    return Path("tokenizer.model")


def test_sentencepiece_starts_with_bos_and_reads_special_tokens():
    tokenizer = load_tokenizer(write_sentencepiece())
    theirs = sentencepiece.SentencePieceProcessor("tokenizer.model").EncodeAsIds(SENTENCE)
    assert tokenizer.encode(f"{SENTENCE}</s>") == [1, *theirs, 2]
    assert tokenizer.decode([1, *theirs, 2, 500]) == SENTENCE
    assert tokenizer.decode([*theirs, 2], keep_special_tokens=True) == f"{SENTENCE}</s>"
    assert (tokenizer.bos_id, tokenizer.end_ids(), tokenizer.size) == (1, (2,), 96)


@pytest.mark.parametrize("line_end", ["\n", "\r\n\r\n"])
def test_tiktoken_is_read_as_llama_3s(line_end):
    tokenizer = load_tokenizer(write_tiktoken(line_end))
    # Digits are cut in threes, so the second "12" is not merged.
    assert tokenizer.encode("the the12121<|eot_id|>") == [990, 257, 258, 259, 49, 50, 49, 999]
    assert tokenizer.decode([990, 257, 258, 999, 5000]) == "the the"
    assert tokenizer.end_ids([2]) == (991, 998, 999)


@pytest.mark.parametrize(
    ("write", "model"), [(write_sentencepiece, "llama_plain"), (write_tiktoken, "decoder_faulty")]
)
def test_both_give_a_reply_and_a_perplexity(write, model):
    tokenizer = load_tokenizer(write())
    Path("text.txt").write_text(SENTENCE)
    words = ["--tokenizer", tokenizer.path, "--prompt", "the fox", "--text", "text.txt"]
    found = llm_json(MODELS / f"{model}.pte", *QUICK, *words, "-n", 4, "--no-profile")
    [result] = found["results"]
    assert result["text"] and result["text"] == tokenizer.decode(result["tokens"])
    assert found["scored_text"]["tokens"] == len(tokenizer.encode(SENTENCE)) - 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            '{"model": {"type": "BPE", "vocab": {"a": 0, "b": 1}, "merges": ["a b"]}}',
            "tokenizer.json: ",
        ),
        ('{"config": {"pattern": "x"}}', r"as a tokenizer.json: .* line 1"),
        ('{"model": {"type": "BPE", ', "EOF while parsing"),
        ("IQ== 0\nIg== 1\n", "a tiktoken file: .* cut short"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("", "cannot be read as .* SentencePiece"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_reason(content, words, capfd):
    Path("bad").write_text(content)
    with pytest.raises(EtprofError, match=f"^bad: .*{words}") as raised:
        load_tokenizer(Path("bad"))
    assert "\n" not in str(raised.value) and capfd.readouterr().err == ""


def test_a_huge_file_is_refused_unread():
    with Path("huge").open("wb") as file:
        file.truncate(3 << 30)
    tracemalloc.start()
    with pytest.raises(EtprofError, match="larger than the limit"):
        load_tokenizer(Path("huge"))
    assert tracemalloc.get_traced_memory()[1] < 1 << 20
    tracemalloc.stop()


def test_a_template_in_its_own_file_wins_and_has_hugging_faces_extras():
    write_tokenizer(chat_template=[{"name": "default", "template": "w1"}])
    assert load_tokenizer(Path()).chat_prompt("w3") == [1]
    Path("chat_template.jinja").write_text(
        "{% for m in messages %}\r\n  {%- generation %}{{ (m.content | tojson)[1:-1] }}"
        "{% endgeneration -%}{% break %}{% endfor %} w{{ strftime_now('%Y') | length }}",
        encoding="utf-8-sig",
    )
    tokenizer = load_tokenizer(Path())
    assert tokenizer.chat_prompt("w3", system="w2") == [2, 4]
    assert len(tokenizer.files) == 3


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ raise_exception('No system role') }}", "No system role"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{% for", "fails"),
        (7, "chat_template: Input should be"),
    ],
)
def test_a_template_that_fails_names_its_file(template, words):
    write_tokenizer(chat_template=template)
    with pytest.raises(EtprofError, match=f"^tokenizer_config.json: .*{words}"):
        load_tokenizer(Path()).chat_prompt("w1")


def test_a_text_that_is_read_in_parts_has_the_tokens_of_the_whole(monkeypatch):
    monkeypatch.setattr("etprof._measure.text._PART", 50)
    ids = write_text(301)
    windows = TextWindows(Path("text.txt"), load_tokenizer(write_tokenizer()), 100)
    assert list(map(list, windows)) == [ids[:100], ids[100:200], ids[200:300]]
    assert len(windows) == 3


def test_each_window_starts_with_the_bos_that_the_tokenizer_adds():
    path = write_tokenizer(special=[22])
    library = tokenizers.Tokenizer.from_str(path.read_text("utf-8-sig"))
    for layout, first in ("$A w22", [1, 2, 3]), ("w22 $A", [22, 1, 2]):
        library.post_processor = tokenizers.processors.TemplateProcessing(
            single=layout, special_tokens=[("w22", 22)]
        )
        library.save(str(path))
        Path("text.txt").write_text(as_words(range(1, 6)))
        windows = list(map(list, TextWindows(Path("text.txt"), load_tokenizer(path), 3)))
        assert windows[0] == first
    assert windows[1:] == [[22, 4, 5]]


def test_line_ends_and_byte_order_marks_change_nothing():
    tokenizer, found = load_tokenizer(write_tiktoken()), set()
    for encoding, line_end in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"):
        Path("text.txt").write_text("thé\n\nend\n", encoding, newline=line_end)
        found |= set(TextWindows(Path("text.txt"), tokenizer, 99))
    assert [tokenizer.decode(window) for window in found] == ["thé\n\nend\n"]


def test_generation_config_adds_end_tokens():
    Path("generation_config.json").write_text(json.dumps({"eos_token_id": [4, 5]}))
    assert load_tokenizer(write_tokenizer()).end_ids([2]) == (4, 5)
