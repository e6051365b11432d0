import json
import os
import pty
import shutil
import subprocess

import pytest

from etprof._base.files import write_atomically
from support.in_process import run_etprof
from support.paths import TRACES
from support.sample_traces import LAYERS, LAYERS_FILES, MINILM, MIXED, hostile_trace
from support.tools import assert_refused, etprof

CUT = TRACES / "damaged/truncated.etdump"


def test_the_options_reach_the_table(rendered):
    files = [f"--{option}={path}" for option, path in LAYERS_FILES.items()]
    result = etprof("report", LAYERS, *files, "--top", 3, "--details")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == rendered(LAYERS, **LAYERS_FILES, top=3, details=True)


@pytest.mark.parametrize(
    ("name", "form"), [("a.JSON", "json"), ("a.html", "html"), ("a.pftrace", "perfetto")]
)
def test_the_outputs_suffix_chooses_the_format(rendered, tmp_path, name, form):
    result = etprof("report", MIXED, "-o", tmp_path / "new" / name)
    assert (result.returncode, result.stdout) == (0, "")
    expected = rendered(MIXED, form=form)
    written = (tmp_path / "new" / name).read_bytes()
    assert written == (expected if form == "perfetto" else expected.encode())


def test_a_bad_file_among_many_is_named_and_skipped():
    result = etprof("report", MIXED, CUT, MINILM, "--format", "json")
    assert_refused(result, f"skipped {CUT}", "cut short")
    report = json.loads(result.stdout)
    assert [profile["runs"] for profile in report["profiles"]] == [5, 20]
    assert [message.startswith(str(CUT)) for message in report["skipped"]] == [True]


def test_only_bad_files_get_a_line_each_and_leave_the_output_alone(tmp_path):
    output = tmp_path / "report.html"
    output.write_text("earlier")
    result = etprof("report", CUT, TRACES / "damaged/empty.etdump", "-o", output)
    assert_refused(result, "cut short", "the file is empty")
    assert (result.stderr.count("\n"), output.read_text()) == (2, "earlier")


def test_an_output_cannot_replace_the_trace(tmp_path):
    trace = shutil.copy(MIXED, tmp_path / "trace.json")
    assert_refused(etprof("report", trace, "-o", trace), "would overwrite")


def test_a_folder_is_no_trace_and_no_output(tmp_path):
    assert_refused(run_etprof("report", tmp_path), "it is a folder. Name a file in it")
    assert_refused(run_etprof("report", MIXED, "-o", f"{tmp_path}/new/"), "names no file")
    assert not list(tmp_path.iterdir())


def test_traces_of_one_name_are_told_apart_by_their_folders(rendered, tmp_path):
    names = ["old/phone/a.etdump", "new/phone/a.etdump", "new/host/a.etdump", "new/host/b.etdump"]
    for name in names:
        write_atomically(tmp_path / name, MIXED.read_bytes())
    lines = rendered(*(tmp_path / name for name in names)).splitlines()
    titles = [line for line in lines if line.endswith(".etdump")]
    assert titles == [*names[:2], "host/a.etdump", "b.etdump"]


def test_a_trace_can_come_through_a_pipe():
    result = etprof("report", "/dev/stdin", input=MINILM.read_bytes(), encoding=None)
    assert b"20 runs" in result.stdout


def test_a_terminal_gets_no_escape_from_names_and_no_binary(tmp_path):
    trace = tmp_path / "\x1b[2J\udcff.etdump"
    trace.write_bytes(hostile_trace())
    screen, terminal = pty.openpty()
    options = {"capture_output": False, "stdout": terminal, "stderr": subprocess.PIPE}
    with subprocess.Popen(["cat"], stdin=screen, stdout=subprocess.PIPE, text=True) as reader:
        try:
            binary = etprof("report", trace, "--format", "perfetto", **options)
            table = etprof("report", trace, f"{trace}.missing", "--top", 1, **options)
        finally:
            os.close(screen)
            os.close(terminal)
        shown, _ = reader.communicate()
    assert (binary.returncode, "Add -o FILE" in binary.stderr) == (2, True)
    assert r"\x1b[2J" in shown
    assert r"\x1b[2J" in table.stderr
    assert "\x1b" not in shown + table.stderr


def test_a_table_waits_for_no_library_that_it_does_not_use():
    imports = etprof("report", MIXED, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"jinja2", "pandas", "pyarrow", "pydantic", "rich.console", "yaml"}
