"""How the user wants models run, on whichever device. Light enough for the command line."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

DEFAULT_COOL_DOWN_S = 60.0


class Runtime(str, Enum):
    #: The AAR's Java, JNI and C++: in the test app on a phone, in a JVM on the host.
    java = "java"
    #: The same C++ in a program of its own, `etprof_job`, which the adb shell can start.
    native = "native"


class OfficialClass(str, Enum):
    """A class of ExecuTorch's own Android library. Each chooses its thread count differently."""

    module = "Module"
    llm_module = "LlmModule"


@dataclass(frozen=True)
class Setup:
    runtime: Runtime | None = None  #: None if the user named none, which means native
    cores: str | tuple[int, ...] | None = None  #: "fast", "all" or their numbers; None pins nothing
    libraries: tuple[Path, ...] = ()  #: the user's kernels and backends
    python: Path | None = None  #: the environment that exported the models
    cool_down_s: float = DEFAULT_COOL_DOWN_S  #: the longest wait for a hot device
    threads_like: OfficialClass | None = None  #: whose default thread count to take
