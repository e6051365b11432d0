"""The commands that only print."""

import sys


def getprop(state):
    for name, value in sorted(state.settings["properties"].items()):
        print(f"[{name}]: [{value}]")


def dumpsys(state, service):
    if (
        service != "thermalservice"
        or int(state.settings["properties"]["ro.build.version.sdk"]) < 29
    ):
        print(f"Can't find service: {service}", file=sys.stderr)
        return
    print("IsStatusOverride: false")
    print("ThermalEventListeners:\n\tcallbacks: 1\nThermalStatusListeners:\n\tcallbacks: 1")
    print(f"Thermal Status: {state.settings.get('thermal_status', 0)}")
    print("Cached temperatures:\n\tTemperature{mValue=31.5, mType=3, mName=skin, mStatus=0}")
    print("HAL Ready: true")


def logcat(state, *arguments):
    since = arguments[arguments.index("-T") + 1]
    path = state.root / "crash.log"
    print("--------- beginning of crash")
    for line in path.read_text().splitlines() if path.exists() else []:
        if line >= since:
            print(line[len(since) + 1 :])


def run_as(state, package, *command):
    described = state.packages().get(package)
    assert not (described and described["debuggable"]), "only release apps are stood in for"
    reason = "package not debuggable" if described else "unknown package"
    print(f"run-as: {reason}: {package}", file=sys.stderr)
    return 1
