"""A stand-in for Firebase Remote Config on a loopback port, after its REST reference.

It keeps one project's template, with ETags, validation and limits, and works out the values that
an installation would fetch. It is no Firebase: its percent buckets differ, it knows only some
condition elements, and it counts a rollout as reaching nobody.
"""

import gzip
import hashlib
import json
import re
from collections import deque
from urllib.parse import parse_qsl, urlsplit

from local_server import LocalServer, Reply

TEXT = r"'[^'\\]*'"
LIST = rf"\[({TEXT}(?:, {TEXT})*)\]"


class InvalidError(Exception):
    pass


class LocalFirebase(LocalServer):
    def __init__(self, project, token, template=None):
        super().__init__()
        self.project, self.token = project, token
        self.template = template or {}
        self.version = 1
        self.requests = []
        #: For tests: each is called with one request, and may return a reply in our place.
        self.script = deque()

    @property
    def etag(self):
        return f"etag-123456789012-{self.version}"

    def store(self, template):
        self.version += 1
        self.template = template

    def handle(self, request):
        self.requests.append(request)
        if self.script and (reply := self.script.popleft()(request)):
            return reply
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        if url.path == "/fetch":  # what the Android SDK does, with a simpler protocol
            values = self.values_for(query["installation"], query["version"])
            return Reply(200, "".join(f"{k}={v}\n" for k, v in values.items()).encode())
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return error(401, "Request had invalid authentication credentials.")
        if url.path != f"/v1/projects/{self.project}/remoteConfig":
            return error(404, "Requested entity was not found.")
        if request.method == "GET":
            return self._template_reply(request, self.template, self.etag)
        if request.headers.get("If-Match") not in (self.etag, "*"):
            return error(412, "[VERSION_MISMATCH]: The ETag is missing or stale.")
        template = json.loads(request.body)
        template.pop("version", None)
        try:
            validate(template)
        except InvalidError as problem:
            return error(400, f"[VALIDATION_ERROR]: {problem}")
        if "true" in (query.get("validateOnly"), query.get("validate_only")):
            return self._template_reply(request, template, f"{self.etag}-0")
        self.store(template)
        return self._template_reply(request, template, self.etag)

    def values_for(self, installation, version, app_id=None):
        """Each parameter takes its value from the first condition, in the list, that is true."""
        device = {"installation": installation, "version": version, "app_id": app_id}
        true = [
            condition["name"]
            for condition in self.template.get("conditions", [])
            if all(test(device) for test in parse(condition["expression"]))
        ]
        values = {}
        for key, parameter in parameters(self.template):
            conditional = parameter.get("conditionalValues", {})
            choices = [conditional[name] for name in true if name in conditional]
            fixed = (choice for choice in choices if "rolloutValue" not in choice)
            chosen = next(fixed, parameter.get("defaultValue", {}))
            if "value" in chosen:
                values[key] = chosen["value"]
        return values

    def _template_reply(self, request, template, etag):
        stamped = template | {"version": {"versionNumber": str(self.version)}}
        body = json.dumps(stamped, ensure_ascii=False).encode()
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            return Reply(200, body)
        return Reply(200, gzip.compress(body), {"Content-Encoding": "gzip", "ETag": etag})


def error(status, message, headers=None):
    return Reply(
        status, json.dumps({"error": {"code": status, "message": message}}).encode(), headers
    )


def parameters(template):
    holders = [template, *template.get("parameterGroups", {}).values()]
    return [item for holder in holders for item in holder.get("parameters", {}).items()]


def require(holds, problem):
    if not holds:
        raise InvalidError(problem)


def validate(template):
    names = [condition["name"] for condition in template.get("conditions", [])]
    require(len(names) <= 2000, "Too many conditions")
    require(len(set(names)) == len(names), "Duplicate condition name")
    for condition in template.get("conditions", []):
        parse(condition["expression"])
    keys = [key for key, _ in parameters(template)]
    require(len(keys) <= 3000, "Too many parameters")
    require(len(set(keys)) == len(keys), "Duplicate parameter key")
    characters = 0
    for key, parameter in parameters(template):
        require(re.fullmatch(r"[A-Za-z_]\w{0,255}", key), f"Invalid key {key}")
        require(len(parameter.get("description", "")) <= 100, f"Long description of {key}")
        conditional = parameter.get("conditionalValues", {})
        require(set(conditional) <= set(names), f"Unknown condition in {key}")
        shape = {"BOOLEAN": "true|false", "NUMBER": r"-?\d+(\.\d+)?"}.get(
            parameter.get("valueType")
        )
        for value in [parameter.get("defaultValue", {}), *conditional.values()]:
            if "value" in value:
                require(isinstance(value["value"], str), f"A value of {key} is no string")
                require(not shape or re.fullmatch(shape, value["value"]), f"Wrong type in {key}")
                characters += len(value["value"])
    require(characters <= 1_000_000, "Values are too long")


def parse(expression):
    """Return a test of a device for each element of the expression."""
    outside_quotes = r"(?=(?:[^']*'[^']*')*[^']*$)"
    return [parse_element(part) for part in re.split(f" && {outside_quotes}", expression)]


def parse_element(element):
    if found := re.fullmatch(r"percent(?:\('([\w.-]{0,32})'\))? <= (\d+(?:\.\d{1,6})?)", element):
        seed, share = found[1], float(found[2])
        require(share <= 100, "A percent value is out of range")
        return lambda device: bucket(seed, device["installation"]) < share
    if found := re.fullmatch(rf"app\.firebaseInstallationId in {LIST}", element):
        ids = texts(found[1])
        require(len(ids) <= 50, "Too many installation ids")
        return lambda device: device["installation"] in ids
    if found := re.fullmatch(rf"app\.version\.exactlyMatches\({LIST}\)", element):
        return lambda device: device["version"] in texts(found[1])
    if found := re.fullmatch(rf"app\.id == ({TEXT})", element):
        return lambda device: [device["app_id"]] == texts(found[1])
    if found := re.fullmatch(r"device\.os == '(android|ios)'", element):
        return lambda device: found[1] == "android"
    raise InvalidError(f"Cannot parse {element}")


def texts(quoted):
    return [text[1:-1] for text in re.findall(TEXT, quoted)]


def bucket(seed, installation):
    """An installation's fixed place from 0 to 100, in steps of a millionth."""
    digest = hashlib.sha256(f"{seed}.{installation}".encode()).hexdigest()
    return int(digest, 16) % 100_000_000 / 1_000_000
