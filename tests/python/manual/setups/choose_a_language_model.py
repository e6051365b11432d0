from pathlib import Path

from support.llms import write_files_of_the_manual, write_tokenizer


def prepare(request):
    write_files_of_the_manual(request.getfixturevalue("monkeypatch"))
    Path("small.pte").rename("chat.pte")
    Path("float").mkdir()
    Path("float.pte").rename("float/model.pte")
    Path("chat.tokenizer").mkdir()
    write_tokenizer(95, folder=Path("chat.tokenizer"))
