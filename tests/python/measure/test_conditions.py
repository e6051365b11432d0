"""--cores, and the heat."""

import json
import os
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import pytest

from etprof import read
from etprof._devices.cores import choose_cores, read_cores, to_ranges
from etprof._devices.host import HostDevice
from etprof._devices.setup import Setup
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.tools import assert_refused

ADD = ["profile", MODELS / "add.pte", "--runs", 3]


def sysfs(capacity=(), khz=(), limits=(), online=None):
    files = ("cpu_capacity", "cpufreq/cpuinfo_max_freq", "cpufreq/scaling_max_freq")
    lines = [f"online:{online or f'0-{len(capacity or khz) - 1}'}"]
    for name, values in zip(files, (capacity, khz, limits), strict=True):
        lines += [f"cpu{core}/{name}:{value}" for core, value in enumerate(values)]
    return "\n".join(lines)


def thermal_states(monkeypatch, *states):
    """The last one stays."""
    info, left = HostDevice().describe(), list(states)
    monkeypatch.setattr("etprof._measure.conditions._POLL_S", 0.01)
    monkeypatch.setattr(
        HostDevice,
        "describe",
        lambda self: replace(info, thermal_state=left.pop(0) if left[1:] else left[0]),
    )


@pytest.mark.parametrize(
    ("listing", "fast"),
    [
        (sysfs([300] * 4 + [800] * 3 + [1024]), "4-7"),
        (sysfs([400] * 6 + [1024] * 2), "6-7"),
        (sysfs([790] * 6 + [1024] * 2), "0-7"),
        (sysfs([1024] * 4), "0-3"),
        (sysfs(khz=[1800] * 4 + [2420] * 3 + [2840]), "4-7"),
        (sysfs([300] * 4 + [800] * 4, online="0-4,6-7"), "4,6-7"),
        (sysfs(online="0-1"), "0-1"),
    ],
)
def test_the_fast_cores(monkeypatch, listing, fast):
    device = HostDevice()
    device.setup = Setup(cores="fast")
    monkeypatch.setattr(device, "shell", lambda script: listing)
    assert to_ranges(choose_cores(device, read_cores(device))) == fast


def test_a_run_is_pinned_and_says_so(runtime):
    core = max(os.sched_getaffinity(0))
    result = run_etprof(*ADD, "--runtime", runtime, "--cores", core, "--threads", 2)
    said = unwrapped(result.stdout)
    assert f"Pinned to cores {core}" in said, result.stderr
    assert "The system ran it on" not in said
    assert "more threads than cores" in said
    assert read("add.etdump").capture.labels["cores"] == str(core)


def test_cores_that_the_system_refuses(runtime, monkeypatch):
    monkeypatch.setattr(HostDevice, "shell", lambda *_: sysfs(online="0-1000"))
    result = run_etprof(*ADD, "--runtime", runtime, "--cores", 1000)
    assert_refused(result, "cannot be pinned to cores 1000", "Invalid argument")


def test_cores_that_the_system_grants_in_part_get_a_thread_each_and_a_note(monkeypatch):
    core = max(os.sched_getaffinity(0))
    monkeypatch.setattr(HostDevice, "shell", lambda *_: sysfs(online="0-1000"))
    said = unwrapped(run_etprof(*ADD, "--runtime", "native", "--cores", f"{core},999-1000").stdout)
    assert f"The system ran it on cores {core}, not on {core},999-1000." in said
    assert "on 3 threads" in said


@pytest.mark.parametrize(
    ("cores", "words"),
    [("1000", "has only 0"), *((bad, "such as") for bad in ("", "big", "3-1", "1,,2", "9999"))],
)
def test_bad_cores(cores, words):
    assert_refused(run_etprof(*ADD, "--runtime", "native", f"--cores={cores}"), "--cores", words)


def test_a_hot_device_is_given_time_to_cool(monkeypatch):
    thermal_states(monkeypatch, "severe", "moderate", "light", "none")
    result = run_etprof(*ADD, "--runtime", "native")
    assert "thermal state severe; waiting up to 60 s" in result.stderr
    assert (result.returncode, "The thermal state was" in unwrapped(result.stdout)) == (0, False)


def test_one_that_stays_hot_is_waited_for_once_and_its_results_say_so(monkeypatch):
    thermal_states(monkeypatch, "moderate")
    result = run_etprof("run-device-tests", "--runtime", "native", "--cool-down", 0.2)
    assert (result.returncode, result.stderr.count("waiting up to 0.2 s")) == (0, 1)
    assert "moderate afterwards, so the device throttled" in unwrapped(result.stdout)
    summary = json.loads(Path("etprof-results/host/summary.json").read_bytes())
    first, second, *_ = (test["conditions"] for test in summary["tests"])
    assert (summary["runtime"], first["runtime"]) == ("native", "native")
    assert first["waited_s"] >= 0.2 > second["waited_s"]
    assert (first["thermal_before"], first["throttled"]) == ("moderate", True)


@pytest.mark.parametrize(("after", "throttled"), [(1_500_000, True), (2_900_000, False)])
def test_a_lowered_frequency_limit_is_throttling(monkeypatch, after, throttled):
    count = os.cpu_count()
    limits = chain([2_900_000], repeat(after))
    readings = (sysfs([], [3_000_000] * count, [khz] * count) for khz in limits)
    monkeypatch.setattr(HostDevice, "shell", lambda *_: next(readings))
    said = unwrapped(run_etprof(*ADD, "--runtime", "native", "--cores", "ALL").stdout)
    assert "up to 3.00 GHz" in said
    assert ("were throttled, to as little as 1.50 GHz" in said) == throttled
