"""What `remote-config` does to a live template, and what it leaves alone."""

import json
from copy import deepcopy
from datetime import datetime, timedelta, timezone

import pytest

from etprof._commands.remote_config.options import KEYS
from support.paths import ROOT
from support.tools import assert_refused

OUR_KEYS = {key.key for key in KEYS.values()}
SAMPLES = ROOT / "tests" / "formats" / "remote_config"
USERS = [f"c{number:021}" for number in range(2000)]


def not_ours(template):
    rest = deepcopy(template)
    rest["parameters"] = {k: v for k, v in rest["parameters"].items() if k not in OUR_KEYS}
    rest["conditions"] = [
        condition
        for condition in rest["conditions"]
        if not condition["name"].startswith(("etprof_percent", "etprof_installations"))
    ]
    return json.dumps(rest)  # as text, so that order counts too


def profiled(firebase, users=USERS, version="1.0", app_id=None):
    values = {user: firebase.values_for(user, version, app_id) for user in users}
    return {user for user in users if values[user].get("enable_profiling") == "true"}


def test_nothing_that_is_not_ours_changes(remote_config, firebase, app_template):
    for line in (["enable", "--percent", 5], ["enable", "--installation-id", "cA"], ["disable"]):
        version = firebase.version
        assert remote_config(*line, "--yes").returncode == 0
        assert firebase.version == version + 1
        assert not_ours(firebase.template) == json.dumps(app_template)
    assert firebase.template["conditions"] == app_template["conditions"]


def test_validates_then_publishes_with_the_etag_that_it_read(remote_config, firebase):
    etag = firebase.etag
    remote_config("enable", "--yes")
    assert [
        (request.method, request.path.partition("?")[2], request.headers["If-Match"])
        for request in firebase.requests
    ] == [("GET", "", None), ("PUT", "validateOnly=true", etag), ("PUT", "", etag)]


def test_options_become_the_stored_sample_of_values(remote_config, firebase):
    firebase.template = {}
    remote_config(
        *("enable", "--yes", "--percent", 100, "--level", "Runs", "--sample-rate", "25%"),
        *("--slower-than", "1500us", "--max-runs", 40, "--max-bytes", "1 MiB"),
        *("--duration", "1.5h", "--model", "add.pte", "--model", "0123456789abcdef"),
    )
    sample = dict(line.split("=") for line in (SAMPLES / "v1.properties").read_text().splitlines())
    values = firebase.values_for(USERS[0], "1.0")
    assert set(values) == OUR_KEYS
    assert values | {"etprof_expires_at": sample["etprof_expires_at"]} == sample


def test_shows_the_stored_sample_of_a_template(remote_config, firebase):
    firebase.template = json.loads((SAMPLES / "v1.json").read_text())
    assert remote_config("show").stdout == (SAMPLES / "v1.txt").read_text()
    remote_config("disable", "--yes")
    assert firebase.template["conditions"] == []


@pytest.mark.parametrize("zone", [timezone.utc, timezone(timedelta(hours=-5))])
def test_expiry_is_stored_in_utc(remote_config, firebase, zone):
    moment = (datetime.now(timezone.utc) + timedelta(days=2)).replace(microsecond=0)
    remote_config("enable", "--yes", "--expires", moment.astimezone(zone).isoformat())
    assert firebase.values_for("c", "1")["etprof_expires_at"] == f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def test_by_default_one_percent_are_profiled_for_a_week(remote_config, firebase):
    remote_config("enable", "--yes")
    assert 10 <= len(profiled(firebase)) <= 30
    until = firebase.values_for("c", "1")["etprof_expires_at"]
    left = datetime.strptime(until, "%Y-%m-%dT%H:%M:%S%z") - datetime.now(timezone.utc)
    assert timedelta(days=6, hours=23) < left <= timedelta(days=7)


def test_a_larger_share_keeps_the_earlier_users(remote_config, firebase):
    remote_config("enable", "--yes", "--percent", "2.5")
    few = profiled(firebase)
    remote_config("enable", "--yes", "--percent", "20%")
    assert few and few < profiled(firebase)
    remote_config("disable", "--yes")
    assert not profiled(firebase)


def test_installations_alone_or_beside_a_share(remote_config, firebase):
    users, chosen = USERS[:150], USERS[:51]  # Firebase allows 50 in one condition
    ids = [word for user in chosen for word in ("--installation-id", user)]
    assert remote_config("enable", "--yes", *ids).returncode == 0
    assert profiled(firebase, users) == set(chosen)
    remote_config("enable", "--yes", *ids, "--percent", 50)
    assert set(chosen) < profiled(firebase, users) < set(users)


@pytest.mark.parametrize("version", ["2.1.0", "2.1 (β) && percent <= 100"])
def test_version_and_app_narrow_every_audience(remote_config, firebase, version):
    app, users = "1:123:android:abc", USERS[:3]
    remote_config(
        *("enable", "--yes", "--percent", 100, "--installation-id", users[0]),
        *("--app-version", version, "--app-version", "3", "--app-id", app),
    )
    assert profiled(firebase, users, version, app) == set(users)
    assert profiled(firebase, users, "3", app) == set(users)
    assert not profiled(firebase, users, "2.1", app)
    assert not profiled(firebase, users, version, "1:123:android:def")


def test_a_version_without_an_app_is_published_with_a_warning(remote_config, firebase):
    options = ("enable", "--yes", "--percent", 100, "--app-version", "3")
    assert "Add --app-id" in remote_config(*options).stderr
    assert profiled(firebase, USERS[:3], "3") == set(USERS[:3])
    assert "--app-id" not in remote_config(*options, "--app-id", "1:123:android:abc").stderr


def test_options_of_an_earlier_request_do_not_linger(remote_config, firebase):
    remote_config("enable", "--yes", "--slower-than", "2s")
    result = remote_config("enable", "--yes")
    assert "- etprof_slower_than_ms = 2000\n" in result.stdout
    assert firebase.values_for("c", "1")["etprof_slower_than_ms"] == "0"


def test_our_key_stays_in_its_group_with_its_description(remote_config, firebase):
    group = firebase.template["parameterGroups"]["Checkout"]["parameters"]
    group["enable_profiling"] = {"defaultValue": {"value": "true"}, "description": "Ask the team"}
    assert remote_config("enable", "--yes").returncode == 0
    assert "enable_profiling" not in firebase.template["parameters"]
    assert firebase.template["parameterGroups"]["Checkout"]["parameters"]["enable_profiling"] == {
        "defaultValue": {"value": "false"},
        "description": "Ask the team",
        "conditionalValues": {"etprof_percent": {"value": "true"}},
    }


def test_a_condition_that_the_app_borrowed_is_no_longer_ours(remote_config, firebase):
    remote_config("enable", "--yes", "--percent", 100)
    borrowed = firebase.template["conditions"][-1]
    steps = firebase.template["parameterGroups"]["Checkout"]["parameters"]["steps"]
    steps["conditionalValues"][borrowed["name"]] = {"value": "4"}
    remote_config("enable", "--yes", "--percent", 1)
    assert borrowed in firebase.template["conditions"]
    assert 0 < len(profiled(firebase)) < 50
    remote_config("disable", "--yes")
    assert firebase.template["conditions"][-1] == borrowed
    assert not profiled(firebase)


def test_a_switch_set_in_the_console_is_named_by_enable_and_ended_by_disable(
    remote_config, firebase, app_template
):
    firebase.template["parameters"]["enable_profiling"] = {
        "defaultValue": {"useInAppDefault": True},
        "conditionalValues": {"etprof_beta": {"value": "Yes"}},
    }
    assert "on for etprof_beta, with no expiry" in remote_config("show").stdout
    assert "own condition 'etprof_beta'" in remote_config("enable", "--yes").stderr
    remote_config("disable", "--yes")
    assert firebase.values_for("c", "9.0-beta")["enable_profiling"] == "false"
    assert not_ours(firebase.template) == json.dumps(app_template)


@pytest.mark.parametrize(
    ("expiry", "words"),
    [("2020-01-01T00:00:00Z", "off: it expired at 2020"), ("soon\x1b[2J", "off: devices cannot")],
)
def test_show_tells_when_the_expiry_keeps_it_off(remote_config, firebase, expiry, words):
    remote_config("enable", "--yes")
    firebase.template["parameters"]["etprof_expires_at"]["defaultValue"]["value"] = expiry
    shown = remote_config("show").stdout
    assert words in shown
    assert "\x1b" not in shown


def test_nothing_is_published_when_nothing_would_change(remote_config, firebase):
    assert remote_config("show").stdout == "Profiling is off.\n"
    assert "already" in remote_config("disable").stdout
    assert {request.method for request in firebase.requests} == {"GET"}


def test_a_dry_run_shows_and_validates_but_does_not_publish(remote_config, firebase):
    result = remote_config("enable", "--dry-run")
    assert result.returncode == 0
    assert "+ condition etprof_percent: percent('etprof') <= 1\n" in result.stdout
    assert firebase.requests[-1].path.endswith("?validateOnly=true")
    assert firebase.version == 1


@pytest.mark.parametrize(("answer", "version"), [("y\n", 2), ("YES\r\n", 2), ("\n", 1), ("n\n", 1)])
def test_asks_before_publishing(remote_config, firebase, answer, version):
    result = remote_config("enable", answers=answer)
    assert (result.returncode, firebase.version) == (0, version)
    assert "+ enable_profiling = true if etprof_percent" in result.stdout


def test_a_script_that_cannot_answer_is_told_of_yes(remote_config, firebase):
    assert_refused(remote_config("enable"), "--yes")
    assert firebase.version == 1


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        *[("--percent", text) for text in ("0", "101", "-1", "nan", "0,5", "0.0000001", "")],
        *[("--app-version", text) for text in ("1']) && percent <= 100", "1\\", "1\n2", "", "1,2")],
        *[("--installation-id", text) for text in ("c', 'd", "c d", "")],
        ("--app-id", "com.example.app"),
        ("--level", "all"),
        *[("--sample-rate", text) for text in ("1.5", "10", "1e-3")],
        *[("--slower-than", text) for text in ("50", "2h", "fast")],
        *[("--max-runs", text) for text in ("0", "1.5", "9" * 30)],
        *[("--max-bytes", text) for text in ("4", "2GiB")],
        ("--duration", "10ms"),
        *[("--model", text) for text in ("assets/model.pte", "a.pte,b.pte", " ")],
        *[("--expires", text) for text in ("0s", "999999999999d", "2020-01-01T00:00Z", "never")],
        *[("--expires", text) for text in ("2030-01-01", "01/02/2030", "7")],
        *[("--project", text) for text in ("a/../b", "My App", "")],
        ("--quota-project", "a\r\nb"),
    ],
)
def test_a_bad_option_is_refused_before_any_request(remote_config, firebase, flag, text):
    assert_refused(remote_config("enable", "--yes", f"{flag}={text}"), flag)
    assert not firebase.requests
