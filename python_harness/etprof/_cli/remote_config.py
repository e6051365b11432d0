"""`etprof remote-config`: steer profiling in shipped apps through Firebase."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from etprof._base.console import note
from etprof._base.extras import require_extra

if TYPE_CHECKING:
    from etprof._commands.remote_config.client import Client

command = typer.Typer(
    no_args_is_help=True,
    help="Steer profiling in shipped apps through Firebase Remote Config.\n\n"
    "Example: etprof remote-config enable --project my-app --percent 1 --slower-than 50ms",
)


def _option(panel: str, metavar: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=help, rich_help_panel=panel, show_default=False, **settings
    )


Project = Annotated[str, _option("Firebase", "ID", "The project's id or number.")]
AccessToken = Annotated[
    str | None,
    _option(
        "Firebase",
        "TOKEN",
        "An OAuth token, in place of Google's application default credentials.",
        envvar="ETPROF_ACCESS_TOKEN",
    ),
]
KeyFile = Annotated[Path | None, _option("Firebase", "JSON", "A service account's key.")]
QuotaProject = Annotated[
    str | None, _option("Firebase", "ID", "The project to bill. A person's token needs one.")
]
Endpoint = Annotated[str | None, _option("Firebase", "URL", "Another server, for tests.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Publish without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show and validate; publish nothing.")]


@command.command()
def show(
    project: Project,
    access_token: AccessToken = None,
    key_file: KeyFile = None,
    quota_project: QuotaProject = None,
    endpoint: Endpoint = None,
) -> None:
    """Show the live profiling settings.

    Example: etprof remote-config show --project my-app
    """
    from etprof._commands.remote_config import describe

    live = _connect(project, endpoint, access_token, key_file, quota_project).fetch().template
    print(describe.state(live), *describe.settings(live), sep="\n")


@command.command()
def enable(
    project: Project,
    percent: Annotated[
        str | None,
        _option("Who", "N", "This share of installations. Default: 1, or none if ids are given."),
    ] = None,
    installation_id: Annotated[
        list[str] | None, _option("Who", "ID", "This installation too. Repeatable.")
    ] = None,
    app_version: Annotated[
        list[str] | None,
        _option("Who", "NAME", "Only with this versionName. Repeatable; give --app-id too."),
    ] = None,
    app_id: Annotated[str | None, _option("Who", "ID", "Only this app of the project.")] = None,
    level: Annotated[
        str | None, _option("What", "operators|runs", "Every operator, or only whole runs.")
    ] = None,
    sample_rate: Annotated[
        str | None, _option("What", "SHARE", "Record this share of inferences, such as 0.1.")
    ] = None,
    slower_than: Annotated[
        str | None, _option("What", "TIME", "Keep only inferences slower than, say, 50ms.")
    ] = None,
    model: Annotated[
        list[str] | None, _option("What", "NAME", "Only this file name or fingerprint. Repeatable.")
    ] = None,
    max_runs: Annotated[
        str | None, _option("How much", "N", "Inferences of each model that a device keeps.")
    ] = None,
    max_bytes: Annotated[
        str | None, _option("How much", "SIZE", "Gzipped bytes for each model, such as 4MiB.")
    ] = None,
    duration: Annotated[
        str | None, _option("How much", "TIME", "How long each device records, such as 2h.")
    ] = None,
    expires: Annotated[
        str, _option("How much", "WHEN", "When all stop: 12h, or 2030-01-31T18:00Z. Default: 7d.")
    ] = "7d",
    yes: Yes = False,
    dry_run: DryRun = False,
    access_token: AccessToken = None,
    key_file: KeyFile = None,
    quota_project: QuotaProject = None,
    endpoint: Endpoint = None,
) -> None:
    """Turn profiling on for some users, in place of any earlier request.

    It shows every value, defaults included, and asks before it publishes.

    Example: etprof remote-config enable --project my-app --percent 1 --slower-than 50ms
    """
    from etprof._commands.remote_config import audience, options, template

    conditions = audience.conditions(percent, installation_id or [], app_version or [], app_id)
    if app_version and app_id is None:
        note(
            "--app-version without --app-id matches that version of every app in the project, and "
            "the Firebase console allows no such rule. Add --app-id to be able to edit it there."
        )
    values = options.option_values(
        level=level,
        sample_rate=sample_rate,
        slower_than=slower_than,
        max_runs=max_runs,
        max_bytes=max_bytes,
        duration=duration,
        models=model or [],
        expires=expires,
    )
    client = _connect(project, endpoint, access_token, key_file, quota_project)
    from etprof._commands.remote_config.publish import publish

    publish(
        client,
        lambda live: template.enabled(live, values, conditions),
        "etprof: enable profiling",
        ask=not yes,
        dry_run=dry_run,
    )


@command.command()
def disable(
    project: Project,
    yes: Yes = False,
    dry_run: DryRun = False,
    access_token: AccessToken = None,
    key_file: KeyFile = None,
    quota_project: QuotaProject = None,
    endpoint: Endpoint = None,
) -> None:
    """Turn profiling off for everyone. A device hears of it at its next fetch.

    Example: etprof remote-config disable --project my-app --yes
    """
    client = _connect(project, endpoint, access_token, key_file, quota_project)
    from etprof._commands.remote_config import template
    from etprof._commands.remote_config.publish import publish

    publish(client, template.disabled, "etprof: disable profiling", ask=not yes, dry_run=dry_run)


def _connect(
    project: str,
    endpoint: str | None,
    access_token: str | None,
    key_file: Path | None,
    quota_project: str | None,
) -> "Client":
    require_extra("firebase", "Talking to Firebase")
    from etprof._commands.remote_config.client import Client

    return Client(project, endpoint, access_token, key_file, quota_project)
