"""`etprof run-device-tests`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._bundled import DEFAULT_SUITE
from etprof._cli._output import FOLDER, Output, check_destination, file_to_write, with_output
from etprof._cli._running import CleanUp, with_setup
from etprof._devices.setup import Setup


@with_setup
@with_output(product=FOLDER)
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
    clean_up: CleanUp = False,
    *,
    setup: Setup,
    output: Output,
) -> None:
    """Run a suite of models on devices, and check their outputs and times.

    Each device gets a folder in ./etprof-results, unless -o names another folder.

    Exits with 1 if a test fails, and with 2 if the suite is bad or a device cannot be used.

    Example: etprof run-device-tests

    Example: etprof run-device-tests --suite suite.yaml --device android --junit-xml junit.xml
    """
    from etprof._commands.suite.baselines import Baselines
    from etprof._commands.suite.folder import remove_earlier
    from etprof._commands.suite.junit import to_junit
    from etprof._commands.suite.render import render
    from etprof._commands.suite.run import SuiteRun
    from etprof._commands.suite.suite import load_suite
    from etprof._devices.select import select_devices

    if str(junit_xml) == "-":
        raise EtprofError("--junit-xml -: standard output holds the results. Name a file.")
    suite = suite or DEFAULT_SUITE
    tests = load_suite(suite)
    for written in (junit_xml, output.path):
        check_destination(written, [suite, *(file for test in tests for file in test.files)])
    folder = output.product or Path("etprof-results")
    run = SuiteRun(tests, folder, Baselines(suite, tests).check, clean_up=clean_up)
    if junit_xml:
        remove_earlier(junit_xml)
    results = run.run(select_devices(devices or [], setup))
    output.write(render(results, [run.folder(result.name).path for result in results], output.form))
    if junit_xml:
        write_atomically(junit_xml, to_junit(results))
    if errors := dict.fromkeys(result.error for result in results if result.error):
        raise EtprofError("\nerror: ".join(errors))
    if any(test.status != "passed" for result in results for test in result.tests):
        raise typer.Exit(1)
