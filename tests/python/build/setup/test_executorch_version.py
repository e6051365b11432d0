from etprof._build.toolchain import executorch
from support.paths import ROOT

_SOURCES = {"python_harness": "*.py", "android": "*.gradle", "gradle": "*.*", "cmake": "*.*"}


def test_the_version_stands_in_one_place():
    files = [file for top, names in _SOURCES.items() for file in (ROOT / top).rglob(names)]
    stating = [file for file in files if executorch.VERSION.encode() in file.read_bytes()]
    assert stating == [ROOT / "cmake" / "executorch.version"]
