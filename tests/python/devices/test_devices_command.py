import json

from support.tools import assert_refused, etprof


def test_with_no_phone_it_lists_the_host_and_says_where_it_looked():
    result = etprof("devices")
    assert result.returncode == 0
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["DEVICE", "host"]
    assert "No phone was found. No adb server runs on port" in result.stderr


def test_each_phone_is_listed_with_its_state(plug_in, server):
    ready, locked = plug_in(), plug_in()
    locked.knows_key = False
    server.states |= {"R58M": "unauthorized", "emulator-5554": "offline"}
    result = etprof("devices", "--format", "json", ready.address, locked.address)
    listed = {device.pop("name"): device for device in json.loads(result.stdout)}
    assert {name: device["state"] for name, device in listed.items()} == {
        "host": "ready",
        "R58M": "unauthorized",
        "emulator-5554": "unavailable",
        ready.address: "ready",
        locked.address: "unauthorized",
    }
    assert listed[ready.address] == {
        "state": "ready",
        "link": "TCP",
        "model": "Stand-in 8",
        "os": "Android 14",
        "abi": "arm64-v8a",
        "thermal_state": "none",
        "problem": None,
    }
    assert_refused(result, locked.address, "accept the prompt on the phone")


def test_a_phones_name_cannot_steer_the_terminal(fake):
    fake.phone.set_properties({"ro.product.model": "\x1b[2J"})
    assert "\\x1b[2J" in etprof("devices", fake.address).stdout
