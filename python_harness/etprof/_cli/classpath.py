"""`etprof classpath`."""

from typing import Annotated

import typer


def command(
    monitor: Annotated[
        bool,
        typer.Option("--monitor", help="The monitor alone: pure Java, with no ExecuTorch class."),
    ] = False,
) -> None:
    """Print the class path for running your own Java on this computer, building it if needed.

    Example: java -cp "$(etprof classpath)" App.java
    """
    from etprof._build.host import build_host
    from etprof._build.monitor import monitor_jar

    print(monitor_jar() if monitor else build_host().classpath)
