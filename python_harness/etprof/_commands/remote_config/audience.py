"""Who is profiled, as Firebase condition expressions.

Firebase documents no way to escape a quote inside an expression, so text that could end its
string is refused.
"""

import re
from collections.abc import Sequence

from etprof._base.errors import EtprofError
from etprof._base.quantities import quantity
from etprof._commands.remote_config.options import plain

#: Matches every name that `conditions` gives out, with the number that makes it unique.
OUR_CONDITION = re.compile(r"etprof_(percent|installations)(_\d+)?")

DEFAULT_PERCENT = "1"
IDS_PER_CONDITION = 50
MAX_INSTALLATIONS = 1000
MAX_VERSIONS = 10


def conditions(
    percent: str | None,
    installation_ids: Sequence[str],
    app_versions: Sequence[str],
    app_id: str | None,
) -> list[tuple[str, str]]:
    """Return names and expressions. A device that meets any of them is profiled."""
    scope = [] if app_id is None else [f"app.id == {_app_id(app_id)}"]
    if versions := _distinct("--app-version", app_versions, MAX_VERSIONS):
        scope.append(f"app.version.exactlyMatches([{', '.join(map(_version, versions))}])")

    ids = list(
        map(_installation, _distinct("--installation-id", installation_ids, MAX_INSTALLATIONS))
    )
    groups = [ids[i : i + IDS_PER_CONDITION] for i in range(0, len(ids), IDS_PER_CONDITION)]
    chosen = [
        ("etprof_installations", f"app.firebaseInstallationId in [{', '.join(group)}]")
        for group in groups
    ]
    if percent is not None or not ids:
        # A seed of our own keeps these users apart from those in the app's other rollouts.
        share = _percent(DEFAULT_PERCENT if percent is None else percent)
        chosen.append(("etprof_percent", f"percent('etprof') <= {share}"))
    return [(name, " && ".join([*scope, element])) for name, element in chosen]


def _distinct(flag: str, texts: Sequence[str], limit: int) -> list[str]:
    distinct = list(dict.fromkeys(text.strip() for text in texts))
    if len(distinct) > limit:
        raise EtprofError(f"{flag}: more than {limit:,} values. Give fewer, or use --percent.")
    return distinct


def _percent(text: str) -> str:
    share = quantity(text, {"": 1, "%": 1})
    if share is None or not 0 < share <= 100 or share * 10**6 % 1:
        raise EtprofError(
            f"--percent {text!r}: choose a number above 0 and up to 100, with at most six decimals."
        )
    return plain(share)


def _version(text: str) -> str:
    if not re.fullmatch(r"[^'\"\\,]{1,100}", text) or not text.isprintable():
        raise EtprofError(
            f"--app-version {text!r}: give a versionName of 1 to 100 characters with no quote, "
            "backslash or comma. Repeat --app-version for several."
        )
    return f"'{text}'"


def _installation(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        raise EtprofError(
            f"--installation-id {text[:64]!r}: not an installation id. Give the letters, digits, "
            "'-' and '_' from FirebaseInstallations.getId(). Repeat --installation-id for several."
        )
    return f"'{text}'"


def _app_id(text: str) -> str:
    if not re.fullmatch(r"[0-9]+:[0-9]+:android:[0-9a-f]+", text.strip()):
        raise EtprofError(
            f"--app-id {text!r}: not the id of a Firebase Android app. "
            "Copy mobilesdk_app_id from google-services.json."
        )
    return f"'{text.strip()}'"
