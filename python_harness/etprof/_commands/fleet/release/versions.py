"""Which two versions of the app are compared, and which of their models belong together."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from etprof._base.errors import EtprofError
from etprof._commands.fleet.querying.database import Database, literal

NEWEST = "newest"
_MOST_LISTED = 12


def choose_versions(database: Database, before: str | None, after: str) -> tuple[str, str]:
    """The database then holds only these. Without `before`, it is the version below `after`."""
    query = "SELECT DISTINCT app_version, app FROM selected_uploads WHERE app_version IS NOT NULL"
    found = database.rows(query)
    versions = sorted({version for version, _ in found}, key=_release_order)
    given = database.export.given
    if not versions:
        raise EtprofError(
            f"{given}: no upload has an app_version. Set that label in the app, or give "
            "`etprof compare` two folders."
        )
    listed = ", ".join(["..."] * (len(versions) > _MOST_LISTED) + versions[-_MOST_LISTED:])

    def named(option: str, text: str) -> str:
        if text.strip().lower() == NEWEST and text not in versions:
            return str(versions[-1])
        if same := [each for each in versions if each.strip() == text.strip()]:
            return str(same[0])
        raise EtprofError(f"{option} {text}: {given} has no such version. It has: {listed}.")

    new = named("--after", after)
    if before is None and new == versions[0]:
        raise EtprofError(f"{given}: no version is older than {new}. Name one with --before.")
    old = versions[versions.index(new) - 1] if before is None else named("--before", before)
    if old == new:
        raise EtprofError(f"--before and --after both name {new}. Choose two of: {listed}.")
    if len(apps := sorted({app for version, app in found if app and version in (old, new)})) > 1:
        raise EtprofError(
            f"{given}: these versions are of several apps: {', '.join(apps[:_MOST_LISTED])}. "
            "Choose one with --where app=NAME."
        )
    database.keep_only([f"app_version IN ({literal(old)}, {literal(new)})"])
    return old, new


def _release_order(version: str) -> tuple[list[int], bool, list[tuple[int, str]], str]:
    """3.9, then 3.10-beta2, 3.10-beta10, 3.10 and 3.10 (41)."""
    match = re.fullmatch(r"[vV]?([0-9]{1,30}(?:\.[0-9]{1,30})*)?(.*)", version, re.DOTALL)
    numbers, rest = (match[1] or "", match[2]) if match else ("", version)
    is_final = not re.match(r"[-._ ]?[A-Za-z]", rest)
    pieces = re.findall(r"([0-9]{1,30})|([^0-9]+)", rest)
    suffix = [(int(number or -1), text) for number, text in pieces]
    return [int(each) for each in numbers.split(".") if each], is_final, suffix, version


def pair_models(
    database: Database, before: str, after: str, given: Mapping[str, str]
) -> dict[str, str]:
    """The later name of each model whose file was renamed between the versions.

    Besides those that the user gave, that is a file with the same fingerprint, or else the only
    one that went if only one came.
    """
    files: dict[str, dict[str, set[str]]] = {before: defaultdict(set), after: defaultdict(set)}
    query = "SELECT DISTINCT app_version, model_name, model_id FROM selected_uploads"
    for version, name, fingerprint in database.rows(f"{query} WHERE model_name IS NOT NULL"):
        files[version][name].add(fingerprint)
    old, new = files[before], files[after]
    for pair in given.items():
        for name, version in zip(pair, (before, after), strict=True):
            if name not in files[version]:
                known = ", ".join(sorted(files[version])[:_MOST_LISTED])
                raise EtprofError(f"--same-model: {version} ran no {name}. It ran: {known}.")
    renamed = dict(given)

    def unpaired() -> tuple[list[str], list[str]]:
        gone = old.keys() - new.keys() - renamed.keys()
        return sorted(gone), sorted(new.keys() - old.keys() - set(renamed.values()))

    gone, came = unpaired()
    holders = {fingerprint: name for name in came for fingerprint in new[name]}
    renamed |= {name: holders[each] for name in gone for each in old[name] if each in holders}
    gone, came = unpaired()
    return renamed | ({gone[0]: came[0]} if len(gone) == len(came) == 1 else {})


def parse_pairs(given: Sequence[str]) -> dict[str, str]:
    pairs = {}
    for text in given:
        old, _, new = map(str.strip, text.partition("="))
        if not (old and new):
            raise EtprofError(f"--same-model {text}: write OLD=NEW, such as v1.pte=v2.pte.")
        pairs[old] = new
    return pairs
