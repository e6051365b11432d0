import time
from copy import deepcopy
from io import StringIO
from types import SimpleNamespace

import pytest

from etprof._commands.remote_config import client
from local_firebase import LocalFirebase
from support.in_process import run_etprof

# An app's live template: unknown fields at every depth, a rollout, an experiment and groups.
APP_TEMPLATE = {
    "conditions": [
        {"name": "iphones", "expression": "device.os == 'ios'", "tagColor": "BLUE", "new": [1]},
        {"name": "half", "expression": "percent <= 50"},
        {"name": "etprof_beta", "expression": "app.version.exactlyMatches(['9.0-beta'])"},
    ],
    "parameters": {
        "greeting": {
            "defaultValue": {"value": "Grüße \u2028 😀 </script>"},
            "conditionalValues": {
                "half": {
                    "rolloutValue": {"rolloutId": "rollout_1", "value": "hi", "percent": 12.5}
                },
                "iphones": {"useInAppDefault": True},
            },
            "futureField": {"big": 2**63 + 1, "nothing": None},
        },
        "etprof_team_note": {"defaultValue": {"value": "not a key of ours"}},
    },
    "parameterGroups": {
        "Checkout": {
            "description": "Paying",
            "parameters": {
                "steps": {
                    "defaultValue": {"value": "3"},
                    "conditionalValues": {"half": {"experimentValue": {"experimentId": "abt_7"}}},
                    "valueType": "NUMBER",
                }
            },
            "futureGroupField": True,
        },
        "Empty": {},
    },
    "futureTopLevel": {"a": [{"b": 0.1}]},
}


@pytest.fixture(autouse=True)
def no_real_google(monkeypatch):
    """Credential discovery probes a metadata address, and the default endpoint is Google's."""
    monkeypatch.setattr("google.auth.default", lambda **_: pytest.fail("looked for credentials"))
    monkeypatch.setattr(client, "FIREBASE", "")
    monkeypatch.delenv("ETPROF_ACCESS_TOKEN", raising=False)


@pytest.fixture
def app_template():
    return deepcopy(APP_TEMPLATE)


@pytest.fixture
def firebase():
    with LocalFirebase("my-app", "ya29.SECRET-token", deepcopy(APP_TEMPLATE)) as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    seconds = []
    clock = SimpleNamespace(sleep=seconds.append, time=time.time)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return seconds


@pytest.fixture
def remote_config(firebase, waits, monkeypatch):
    """Run `etprof remote-config` against the local server. No output may ever hold a secret."""

    def run(action, *arguments, answers="", token=firebase.token):
        common = ["--project", firebase.project, "--endpoint", firebase.url]
        common += [] if token is None else ["--access-token", token]
        monkeypatch.setattr("sys.stdin", StringIO(answers))
        result = run_etprof("remote-config", action, *common, *arguments)
        assert "SECRET" not in result.stdout + result.stderr
        return result

    return run
