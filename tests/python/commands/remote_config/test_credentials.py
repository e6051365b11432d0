"""Where tokens come from and where they go. The `remote_config` fixture checks all output."""

import json
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth.exceptions import DefaultCredentialsError

from etprof import EtprofError
from etprof._commands.remote_config.credentials import private_session
from local_firebase import LocalFirebase
from local_server import Reply
from support.tools import assert_refused


@pytest.fixture
def key_file(tmp_path, firebase):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {
        "type": "service_account",
        "client_email": "robot@my-app.example",
        "private_key": key.decode(),
        "token_uri": f"{firebase.url}/token",
    }
    path = tmp_path / "key.json"
    path.write_text(json.dumps(account), encoding="utf-8-sig")
    return path


def test_a_key_file_is_exchanged_for_a_token(remote_config, firebase, key_file):
    grant = json.dumps({"access_token": firebase.token, "expires_in": 3600}).encode()
    firebase.script.append(lambda request: Reply(200, grant))
    assert remote_config("show", "--key-file", key_file, token=None).returncode == 0
    assert [request.method for request in firebase.requests] == ["POST", "GET"]


def test_a_refused_key(remote_config, firebase, key_file):
    refusal = b'{"error": "invalid_grant", "error_description": "SECRET"}'
    firebase.script.append(lambda request: Reply(400, refusal))
    assert_refused(remote_config("show", "--key-file", key_file, token=None), "invalid_grant")


@pytest.mark.parametrize("text", ["", "[]", "SECRET", '{"private_key": "SECRET"}'])
def test_a_file_that_is_no_key(remote_config, tmp_path, text):
    (path := tmp_path / "key.json").write_text(text)
    assert_refused(remote_config("show", "--key-file", path, token=None), path, "service account")


def test_default_credentials_bring_their_quota_project(remote_config, firebase, monkeypatch):
    account = SimpleNamespace(token=None, quota_project_id="billed")
    account.refresh = lambda request: setattr(account, "token", firebase.token)
    monkeypatch.setattr("google.auth.default", lambda scopes: (account, None))
    assert remote_config("show", token=None).returncode == 0
    assert firebase.requests[0].headers["X-Goog-User-Project"] == "billed"


def test_no_credentials(remote_config, monkeypatch):
    def find(scopes):
        raise DefaultCredentialsError("none")

    monkeypatch.setattr("google.auth.default", find)
    assert_refused(remote_config("show", token=None), "gcloud auth", "--access-token")


def test_a_token_from_the_environment_with_a_line_end(remote_config, firebase, monkeypatch):
    monkeypatch.setenv("ETPROF_ACCESS_TOKEN", f"{firebase.token}\r\n")
    assert remote_config("show", token=None).returncode == 0
    assert remote_config("show", "--help", token=None).returncode == 0


@pytest.mark.parametrize("token", ["", "SECRET\nX-Other: 1", "SECRETé"])
def test_a_malformed_token(remote_config, firebase, token):
    assert_refused(remote_config("show", token=token), "--access-token")
    assert not firebase.requests


def test_a_wrong_token(remote_config):
    assert_refused(remote_config("show", token="SECRET-old"), 401)


@pytest.mark.parametrize(
    "url",
    [
        "http://firebase.example",
        "http://localhost.example",
        "http://127.0.0.1@firebase.example",
        "http://firebase.example\\@127.0.0.1",
        "https://user:SECRET@firebase.example",
        "firebase.example",
        "http://[",
        "",
    ],
)
def test_addresses_that_get_no_token(url):
    # Making a session opens no connection.
    with pytest.raises(EtprofError, match="only to https://") as refusal:
        private_session(url, "--endpoint")
    assert "SECRET" not in str(refusal.value)


def test_the_endpoint_is_checked_before_credentials_are_sought(remote_config, firebase):
    endpoint = firebase.url.replace("//", "//user:SECRET@")
    assert_refused(remote_config("show", "--endpoint", endpoint, token=None), "--endpoint")


def test_neither_a_redirect_nor_a_proxy_gets_the_token(remote_config, firebase, monkeypatch):
    with LocalFirebase("other", "other") as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        firebase.script.append(lambda request: Reply(307, b"", {"Location": other.url}))
        assert_refused(remote_config("show"), "redirects")
        assert not other.requests
