"""The benchmarks behind `etprof bench`. Each measuring module has `measure(settings)`."""

#: The name for --only, and the module that measures it.
GROUPS = {
    "off": "counts",
    "java": "java_calls",
    "on": "recording",
    "probe": "probes",
    "threads": "threads",
    "runtimes": "runtimes",
    "report": "reading",
    "fleet": "fleets",
    "release": "simulated_fleets",
    "size": "sizes",
    "install": "install",
    "spin": "spinning",
}
