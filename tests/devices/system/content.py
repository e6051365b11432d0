"""`content read`, after Content.java: it prints an exception, and exits with 0 all the same."""

import sys
from urllib.parse import urlsplit

from devices.system import apps


def content(state, action, option, uri):
    assert (action, option) == ("read", "--uri")
    authority = urlsplit(uri).netloc
    failure = _read(state, authority, uri)
    if failure:
        print(f"Error while accessing provider:{authority}\n{failure}", file=sys.stderr)
        print("\tat com.android.commands.content.Content$Command.execute", file=sys.stderr)
    return 0


def _read(state, authority, uri):
    for package, described in state.packages().items():
        for provider in described["providers"]:
            if provider["authorities"] == authority:
                return _open(state, package, provider, uri)
    return f"java.lang.IllegalStateException: Could not find provider: {authority}"


def _open(state, package, provider, uri):
    denial = f"java.lang.SecurityException: Permission Denial: opening provider {provider['name']}"
    if provider.get("exported") != "true":
        return f"{denial} from (null) (uid=2000) that is not exported from UID 10123"
    if provider.get("permission") not in (None, "android.permission.DUMP"):
        return f"{denial} from (null) (uid=2000) requires {provider['permission']}"
    if not apps.is_running(state, package):
        apps.start(state, package, provider["name"])
    with apps.call(state, package, f"open {uri}") as answer:
        sign, data = answer.read(1), answer.read()
    if sign != b"+":
        return data.decode().strip() or "android.os.DeadObjectException"
    if len(data) > 1000:  # a trace or an archive
        damaged = {"cut": data[:-100], "flip": data[:-1] + bytes([data[-1] ^ 1])}
        data = damaged.get(state.settings.get("content_damage"), data)
    sys.stdout.buffer.write(data)
    return None
