"""`etprof doctor`."""

from etprof._base.console import printable


def command() -> None:
    """Show what is installed, what will be fetched and what is missing. Changes nothing.

    Example: etprof doctor
    """
    from etprof._commands.doctor.checks import examine

    for title, checks in examine().items():
        print(title)
        width = max(16, *(len(check.name) + 2 for check in checks))
        for check in checks:
            print(f"  {check.state.value:<13}{check.name:<{width}}{printable(check.detail)}")
