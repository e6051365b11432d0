from support.llms import write_files_of_the_manual


def prepare(request):
    write_files_of_the_manual(request.getfixturevalue("monkeypatch"))
