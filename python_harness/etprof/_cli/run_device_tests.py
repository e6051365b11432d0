"""`etprof run-device-tests`."""

import io
from pathlib import Path
from typing import Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._bundled import DEFAULT_SUITE
from etprof._cli._output import check_output, deliver, file_to_write
from etprof._cli._running import CleanUp, check_writable, with_setup
from etprof._devices.setup import Setup


@with_setup
def command(
    suite: Annotated[
        Path | None,
        typer.Option(metavar="YAML", help="Models, inputs, outputs, budgets. Default: bundled."),
    ] = None,
    devices: Annotated[
        list[str] | None,
        typer.Option(
            "--device",
            metavar="D",
            help="host, android, a serial or HOST:PORT. Repeatable. "
            "Default: every attached phone, or else host.",
        ),
    ] = None,
    junit_xml: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", parser=file_to_write, help="Also write all devices' JUnit XML here."
        ),
    ] = None,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="DIR", help="Gets a folder for each device."),
    ] = Path("etprof-results"),
    clean_up: CleanUp = False,
    *,
    setup: Setup,
) -> None:
    """Run a suite of models on devices, and check their outputs and times.

    Exits with 1 if a test fails, and with 2 if the suite is bad or a device cannot be used.

    Example: etprof run-device-tests

    Example: etprof run-device-tests --suite suite.yaml --device android --junit-xml junit.xml
    """
    from etprof._commands.suite.baselines import Baselines
    from etprof._commands.suite.describe import suite_lines
    from etprof._commands.suite.folder import remove_earlier
    from etprof._commands.suite.junit import to_junit
    from etprof._commands.suite.run import SuiteRun
    from etprof._commands.suite.suite import load_suite
    from etprof._devices.select import select_devices

    if str(junit_xml) == "-":
        raise EtprofError("--junit-xml -: standard output holds the results. Name a file.")
    suite = suite or DEFAULT_SUITE
    tests = load_suite(suite)
    check_output(junit_xml, [suite, *(file for test in tests for file in test.files)])
    check_writable(junit_xml)
    run = SuiteRun(tests, output, Baselines(suite, tests).check, clean_up=clean_up)
    if junit_xml:
        remove_earlier(junit_xml)
    results = run.run(select_devices(devices or [], setup))
    lines = suite_lines(results, [run.folder(result.name).path for result in results])
    deliver(io.BytesIO("".join(f"{line}\n" for line in lines).encode()), None)
    if junit_xml:
        write_atomically(junit_xml, to_junit(results))
    if errors := dict.fromkeys(result.error for result in results if result.error):
        raise EtprofError("\nerror: ".join(errors))
    if any(test.status != "passed" for result in results for test in result.tests):
        raise typer.Exit(1)
