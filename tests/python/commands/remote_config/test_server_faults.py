"""Conflicts and errors: the app's own settings survive, and the user learns the cause."""

import json
import socket

import pytest

from local_firebase import error
from local_server import Reply
from support.tools import assert_refused


def passes(request):
    return None


def answers(reply):
    return lambda request: reply


def colleague_publishes(firebase, key, value):
    def publish(request):
        firebase.template["parameters"][key] = {"defaultValue": {"value": value}}
        firebase.store(firebase.template)

    return publish


@pytest.mark.parametrize("requests_before", [1, 2], ids=["validating", "publishing"])
def test_a_stale_etag_merges_again_and_keeps_the_other_change(
    remote_config, firebase, app_template, requests_before
):
    firebase.script += [passes] * requests_before + [colleague_publishes(firebase, "sale", "on")]
    result = remote_config("enable", "--percent", 100, answers="y\n")
    assert result.returncode == 0
    values = firebase.values_for("c", "1")
    assert (values["sale"], values["enable_profiling"]) == ("on", "true")
    assert firebase.template["parameters"]["greeting"] == app_template["parameters"]["greeting"]
    assert "*" not in [request.headers["If-Match"] for request in firebase.requests]


def test_asks_again_when_the_other_change_was_to_our_keys(remote_config, firebase):
    firebase.script += [passes, colleague_publishes(firebase, "etprof_max_runs", "7")]
    result = remote_config("enable", answers="y\nn\n")
    assert "- etprof_max_runs = 7" in result.stdout
    assert firebase.values_for("c", "1")["etprof_max_runs"] == "7"


@pytest.mark.parametrize("reply", [error(409, "Aborted"), error(400, "[VERSION_MISMATCH]: old")])
def test_other_spellings_of_a_conflict(remote_config, firebase, reply):
    firebase.script += [passes, passes, answers(reply)]
    assert remote_config("enable", "--yes").returncode == 0
    assert firebase.version == 2


def test_gives_up_on_endless_conflicts(remote_config, firebase):
    firebase.script += [passes, colleague_publishes(firebase, "sale", "on")] * 10
    assert_refused(remote_config("enable", "--yes"), "changed 5 times")
    assert "enable_profiling" not in firebase.template["parameters"]


@pytest.mark.parametrize("requests_before", [0, 1, 2], ids=["read", "validate", "publish"])
@pytest.mark.parametrize(
    ("status", "advice", "retries"),
    [(401, "expired", 0), (403, "role", 0), (429, "quota", 3), (500, "try again", 3)],
)
def test_an_error_names_its_cause_and_changes_nothing(
    remote_config, firebase, app_template, waits, requests_before, status, advice, retries
):
    echo = answers(error(status, f"Not with Bearer {firebase.token}"))
    firebase.script += [passes] * requests_before + [echo] * 10
    assert_refused(remote_config("enable", "--yes"), status, "Not with Bearer <token>", advice)
    assert firebase.template == app_template
    assert len(firebase.requests) == requests_before + 1 + retries
    assert waits == ([2, 4] if retries else [])  # The first retry is at once.


def test_waits_as_long_as_it_is_asked_to_within_reason(remote_config, firebase, waits):
    firebase.script += [
        answers(error(429, "Slow down", {"Retry-After": "7"})),
        answers(error(429, "Slow down", {"Retry-After": "86400"})),
        answers(Reply(500, b"<html>")),
    ]
    assert remote_config("enable", "--yes").returncode == 0
    assert waits == [7, 60, 4]


def test_a_publish_that_landed_despite_an_error_is_not_repeated(remote_config, firebase):
    def lands(request):
        firebase.store(json.loads(request.body))
        return error(500, "Internal error")

    firebase.script += [passes, passes, lands]
    result = remote_config("enable", "--yes")
    assert (result.returncode, firebase.version) == (0, 2)
    assert "Profiling is on" in result.stdout


def test_without_an_etag_it_shows_but_does_not_publish(remote_config, firebase, app_template):
    firebase.script += [answers(Reply(200, json.dumps(app_template).encode()))] * 2
    assert remote_config("show").returncode == 0
    assert_refused(remote_config("enable", "--yes"), "no ETag", "Nothing was published")
    assert [request.method for request in firebase.requests] == ["GET", "GET"]


def test_a_template_that_fails_validation_is_not_published(remote_config, firebase):
    full = {f"key{number}": {"defaultValue": {"value": ""}} for number in range(3000)}
    firebase.template = {"parameters": full}
    assert_refused(remote_config("enable", "--yes"), "validate", "Too many parameters")
    assert len(firebase.requests) == 2


@pytest.mark.parametrize(
    "body",
    [b"<html>Sign in", b"", b"[]", b'{"parameters": []}', b'{"conditions": [{}]}', b"[" * 100_000],
    ids=range(6),
)
def test_a_reply_that_is_no_template(remote_config, firebase, body):
    firebase.script.append(answers(Reply(200, body, {"ETag": firebase.etag})))
    assert_refused(remote_config("enable", "--yes"), "not a Remote Config template")


def test_an_unknown_project(remote_config):
    assert_refused(remote_config("show", "--project", "other"), 404, "--project")


def test_a_server_that_is_down(remote_config):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert_refused(remote_config("show", "--endpoint", url), url, "network")
