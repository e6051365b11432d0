"""Firebase's REST API for the client template, which is the one that Android apps read."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from etprof._base.errors import EtprofError
from etprof._commands.remote_config.credentials import find_credentials, private_session
from etprof._commands.remote_config.template import Json

FIREBASE = "https://firebaseremoteconfig.googleapis.com"
RETRIES = 3
TIMEOUT_S = 60
LONGEST_WAIT_S = 60

_PROJECT = re.compile(r"[a-z0-9][a-z0-9.:-]{0,99}")
# Repeating a PUT is safe, since its ETag fits only once.
_RETRY = Retry(
    total=RETRIES,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    retry_after_max=LONGEST_WAIT_S,
    raise_on_status=False,
)
_ADVICE = {
    400: "Check the options, and the template's limits in the Firebase console.",
    401: "The token is wrong or has expired. Get a new one.",
    403: "Give this account the Firebase Remote Config Admin role and enable the API. "
    "With a person's token, also pass --quota-project.",
    404: "Check --project, which takes the project's id or number.",
    429: "The project's quota is used up. Try again later.",
}


class ConflictError(Exception):
    """Someone published after the template was read."""


@dataclass(frozen=True)
class Snapshot:
    template: Json
    etag: str | None


class Client:
    def __init__(
        self,
        project: str,
        endpoint: str | None,
        access_token: str | None,
        key_file: Path | None,
        quota_project: str | None,
    ) -> None:
        for flag, name in (("--project", project), ("--quota-project", quota_project)):
            if name is not None and not _PROJECT.fullmatch(name):
                raise EtprofError(
                    f"{flag}: not a project's id or number, such as my-app-1a2b3. "
                    "Copy project_id from google-services.json."
                )
        self.project = project
        self._endpoint = FIREBASE if endpoint is None else endpoint.rstrip("/").removesuffix("/v1")
        self._session = private_session(self._endpoint, "--endpoint")
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        credentials = find_credentials(access_token, key_file)
        self._token = credentials.token
        self._session.auth = self._authorize  # ~/.netrc would override a plain header.
        self._session.headers["Accept-Encoding"] = "gzip"  # Without it there may be no ETag.
        if billed := quota_project or credentials.quota_project:
            self._session.headers["X-Goog-User-Project"] = billed

    def fetch(self) -> Snapshot:
        reply = self._send("GET")
        self._check(reply, "read")
        try:
            _Template.model_validate_json(reply.content)
        except ValidationError:
            raise EtprofError(
                f"{self._endpoint}: the reply is not a Remote Config template. "
                "Check --endpoint, and any proxy on the way."
            ) from None
        return Snapshot(json.loads(reply.content), reply.headers.get("ETag"))

    def put(self, template: Json, etag: str, *, validate_only: bool) -> None:
        """Replace the whole template, unless it has changed since `etag` was read."""
        query = "?validateOnly=true" if validate_only else ""
        reply = self._send("PUT", query, template, {"If-Match": etag})
        status = reply.status_code
        if status in (409, 412) or (status == 400 and "VERSION_MISMATCH" in reply.text):
            raise ConflictError
        self._check(reply, "validate" if validate_only else "publish")

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _send(
        self,
        method: str,
        query: str = "",
        body: Json | None = None,
        headers: dict[str, str] | None = None,
    ) -> requests.Response:
        url = f"{self._endpoint}/v1/projects/{self.project}/remoteConfig{query}"
        try:
            return self._session.request(method, url, json=body, headers=headers, timeout=TIMEOUT_S)
        except requests.TooManyRedirects:
            raise EtprofError(
                f"{self._endpoint}: redirects elsewhere, and the token does not follow. "
                "Check --endpoint, and any proxy on the way."
            ) from None
        except requests.RequestException as error:
            raise EtprofError(
                f"{self._endpoint}: no reply ({type(error).__name__}). Check the network, then "
                "see what is live with `etprof remote-config show`."
            ) from None

    def _check(self, reply: requests.Response, action: str) -> None:
        if reply.status_code == 200:
            return
        try:
            message = str(reply.json()["error"]["message"])
        except (ValueError, LookupError, TypeError):
            message = reply.reason
        message = " ".join(message.replace(self._token, "<token>").split())[:500].rstrip(".")
        advice = _ADVICE.get(
            reply.status_code, "See what is live with `etprof remote-config show`, and try again."
        )
        raise EtprofError(
            f"Cannot {action} the Remote Config of {self.project}: "
            f"Firebase answered {reply.status_code}: {message}. {advice}"
        )


# These only check the shape of what we read. The template itself travels as plain JSON, so that
# fields which Firebase adds later survive.
class _Parameter(BaseModel):
    defaultValue: Json = {}
    conditionalValues: dict[str, Json] = {}


class _Group(BaseModel):
    parameters: dict[str, _Parameter] = {}


class _Condition(BaseModel):
    name: str


class _Template(_Group):
    conditions: list[_Condition] = []
    parameterGroups: dict[str, _Group] = {}
