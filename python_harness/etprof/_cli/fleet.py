"""`etprof fleet`."""

from typing import Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._cli._gate import percent
from etprof._cli._output import Output, with_output
from etprof._commands.fleet.selection import COLUMNS, column_named, parse_selection

_RELEASE, _FILTERS = "The verdict on a release", "Filters"
#: A page lists every group, and explains at least this many.
_EXPLAINED_ON_A_PAGE = 100


@with_output()
def command(
    path: Annotated[
        str,
        typer.Argument(
            metavar="PATH",
            help="A folder of uploads, or one that `export` wrote. It may be at s3:// or gs://.",
        ),
    ],
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help=f"Rank groups by one or more of: {', '.join(COLUMNS)}. Default: device.",
        ),
    ] = None,
    top: Annotated[
        int,
        typer.Option(min=1, metavar="N", help="List N groups or slices. A page lists them all."),
    ] = 20,
    before: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION",
            help="The app version to judge against. Default: the one below --after.",
            rich_help_panel=_RELEASE,
        ),
    ] = None,
    after: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION",
            help="The app version to judge, or `newest`.",
            rich_help_panel=_RELEASE,
        ),
    ] = None,
    fail_above: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=percent,
            help="Exit with 1 if the release or any slice of it is slower by more than this, if "
            "more runs fail, or if the uploads cannot tell.",
            rich_help_panel=_RELEASE,
        ),
    ] = None,
    pass_unclear: Annotated[
        bool,
        typer.Option(
            "--pass-unclear",
            help="Exit with 0 if the uploads cannot tell whether the limit is kept.",
            rich_help_panel=_RELEASE,
        ),
    ] = False,
    same_model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OLD=NEW",
            help="Set the model file NEW against OLD, if several files were renamed.",
            rich_help_panel=_RELEASE,
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE",
            help="Keep only such runs, or with != leave them out. The columns are those of --by, "
            "and * stands for any text. Repeat it for more.",
            rich_help_panel=_FILTERS,
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN",
            help="Leave out older uploads. Give an age such as 7d, or a date or time in UTC.",
            rich_help_panel=_FILTERS,
        ),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN",
            help="Leave out newer uploads. A date includes its whole day.",
            rich_help_panel=_FILTERS,
        ),
    ] = None,
    *,
    output: Output,
) -> None:
    """Judge a release from users' uploads, or rank phones and say why some are slow.

    Example: etprof fleet uploads --before 3.4 --after 3.5 --fail-above 10

    Example: etprof fleet s3://my-bucket/parquet --after newest --since 14d -o release.html

    Example: etprof fleet parquet --by app_version,device -o fleet.html
    """
    if after is None:
        given = {"--before": before, "--fail-above": fail_above, "--same-model": same_model or None}
        if flag := next((flag for flag, value in given.items() if value is not None), None):
            raise EtprofError(f"{flag} needs a release to judge. Add --after VERSION.")
    elif by:
        raise EtprofError("--by ranks groups, and --after judges a release. Give one of them.")
    if pass_unclear and fail_above is None:
        raise EtprofError("--pass-unclear does nothing without --fail-above. Add that.")
    columns = [column_named("--by", name) for name in ",".join(by or ["device"]).split(",")]
    selection = parse_selection(where or [], since, until)
    output.check([])
    require_extra("fleet", "Reading a fleet")
    if after is None:
        from etprof._commands.fleet.ranking.analysis import analyse_fleet
        from etprof._commands.fleet.ranking.rendering import render as render_fleet

        on_a_page = output.form == "html"
        top = max(top, _EXPLAINED_ON_A_PAGE) if on_a_page else top
        fleet = analyse_fleet(
            path, list(dict.fromkeys(columns)), top, selection, list_all=on_a_page
        )
        output.write(render_fleet(fleet, output.form))
        return
    from etprof._analysis.verdicts.significance import Rules
    from etprof._commands.fleet.release.analysis import judge_release
    from etprof._commands.fleet.release.rendering import render
    from etprof._commands.fleet.release.versions import parse_pairs

    rules = Rules(fail_above=fail_above, fail_unclear=not pass_unclear)
    release = judge_release(path, before, after, rules, selection, parse_pairs(same_model or []))
    output.write(render(release, output.form, top))
    if release.fails:
        raise typer.Exit(1)
