"""Read, merge, show, ask, validate, publish; and start over if someone else was quicker."""

import sys
from collections.abc import Callable

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._commands.remote_config import describe
from etprof._commands.remote_config.client import Client, ConflictError
from etprof._commands.remote_config.template import Json

ROUNDS = 5


def publish(
    client: Client, edit: Callable[[Json], Json], description: str, *, ask: bool, dry_run: bool
) -> None:
    shown = None
    for _ in range(ROUNDS):
        live = client.fetch()
        wanted = edit(live.template) | {"version": {"description": description}}
        difference = describe.difference(live.template, wanted)
        if not difference:
            print(f"{client.project} already has these settings. {describe.state(wanted)}")
            return
        if not live.etag:
            raise EtprofError(
                "Firebase's reply has no ETag, so publishing could erase someone else's change. "
                "Nothing was published. Check for a proxy that removes ETag or Accept-Encoding."
            )
        if difference != shown:  # The user agreed only to what was shown.
            shown = difference
            print(*difference, sep="\n", flush=True)
            for warning in describe.overrides(wanted):
                note(f"warning: {warning}")
            if ask and not dry_run and not _agrees(client.project):
                print("Nothing was published.")
                return
        try:
            client.put(wanted, live.etag, validate_only=True)
            if dry_run:
                print("Firebase accepts this change. Nothing was published (--dry-run).")
                return
            client.put(wanted, live.etag, validate_only=False)
        except ConflictError:
            note("The template changed meanwhile. Merging again.")
        else:
            print(f"Published to {client.project}. {describe.state(wanted)}")
            return
    raise EtprofError(
        f"The template of {client.project} changed {ROUNDS} times while we merged. "
        "Try again when others have finished publishing."
    )


def _agrees(project: str) -> bool:
    print(f"Publish this to {project}? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        raise EtprofError("No answer on standard input. Pass --yes to publish without asking.")
    return answer.strip().lower() in ("y", "yes")
