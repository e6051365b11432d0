"""`etprof classpath`."""


def command() -> None:
    """Print the class path for running your own Java on this computer, building it if needed.

    Example: java -cp "$(etprof classpath)" App.java
    """
    from etprof._build.host import build_host

    print(build_host().classpath)
