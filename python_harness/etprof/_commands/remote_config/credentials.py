"""OAuth tokens, and the addresses that they may be sent to."""

import json
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import requests
from urllib3.util import parse_url

from etprof._base.errors import EtprofError
from etprof._base.files import read_bytes

SCOPES = ["https://www.googleapis.com/auth/firebase.remoteconfig"]
MAX_KEY_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class Credentials:
    token: str = field(repr=False)
    quota_project: str | None = None


def find_credentials(access_token: str | None, key_file: Path | None) -> Credentials:
    """Use the key file, else the token, else Google's application default credentials."""
    if key_file is not None:
        return _from_key_file(key_file)
    if access_token is None:
        return _from_environment()
    token = access_token.strip().removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]+", token):
        raise EtprofError(
            "--access-token: empty, or holds spaces or other characters that no token has. "
            "Get one with: gcloud auth print-access-token"
        )
    return Credentials(token)


def private_session(url: str, origin: str) -> requests.Session:
    """Return a session for sending secrets to `url`, which came from `origin`, or refuse."""
    try:
        address = parse_url(url)  # The connection uses this parser too.
    except ValueError:
        address = parse_url("")
    local = _is_loopback(address.host or "")
    secure = address.scheme == "https" or (address.scheme == "http" and local)
    if not secure or not address.host or address.auth:
        raise EtprofError(
            f"{origin}: credentials are sent only to https:// addresses, or to http:// on this "
            "machine, with no user name in them. Change the address."
        )
    session = requests.Session()
    session.trust_env = not local  # A proxy would see a local request unencrypted.
    session.max_redirects = 0
    return session


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _from_key_file(path: Path) -> Credentials:
    from google.oauth2 import service_account

    try:
        key = json.loads(read_bytes(path, "key file", MAX_KEY_FILE_BYTES))
        account = service_account.Credentials.from_service_account_info(key, scopes=SCOPES)
    except (ValueError, TypeError, AttributeError, RecursionError):
        # The library's message may quote the key.
        raise EtprofError(
            f"{path}: not a service account's JSON key. Download one in the Firebase console, "
            "under Project settings, Service accounts."
        ) from None
    return _refreshed(account, private_session(str(key["token_uri"]), f"{path}, token_uri"))


def _from_environment() -> Credentials:
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    try:
        account, _ = google.auth.default(scopes=SCOPES)
    except GoogleAuthError:
        raise EtprofError(
            "Found no usable Google credentials. Run `gcloud auth application-default login`, "
            "check GOOGLE_APPLICATION_CREDENTIALS, or pass --key-file or --access-token."
        ) from None
    return _refreshed(account, requests.Session())


def _refreshed(account: Any, session: requests.Session) -> Credentials:
    from google.auth.exceptions import GoogleAuthError, TransportError
    from google.auth.transport.requests import Request

    try:
        account.refresh(Request(session))
    except TransportError:
        raise EtprofError("Cannot reach Google's sign-in service. Check the network.") from None
    except GoogleAuthError as error:
        # Only OAuth's error code is shown: the rest of a reply may hold a secret.
        code = re.match(r"[a-z_]+(?=:)", str(error.args[0]))
        raise EtprofError(
            f"Google refused the credentials{f' ({code[0]})' if code else ''}. "
            "Sign in again or make a new key, and check this machine's clock."
        ) from None
    return Credentials(account.token, account.quota_project_id)
