"""Fuzz one of the Python parsers with Atheris.

Usage: python tests/fuzz/run.py TARGET CORPUS_FOLDER [libFuzzer flags, such as -max_total_time=60]

TARGET is a module in this folder. It has SEEDS, a list of bytes, and `exercise(data)`, which may
refuse its input with an EtprofError and must raise nothing else.
"""

import sys
from importlib import import_module
from pathlib import Path

import atheris

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS.parent / "python_harness"), str(TESTS), str(TESTS / "python")]

if __name__ == "__main__":
    program, name, corpus, *flags = sys.argv
    with atheris.instrument_imports(include=["etprof"]):
        target = import_module(f"fuzz.{name}")
    from support.fuzzing import try_input

    Path(corpus).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.SEEDS):
        Path(corpus, f"seed-{number}").write_bytes(seed)
    atheris.Setup([program, corpus, *flags], lambda data: try_input(target, data))
    atheris.Fuzz()
