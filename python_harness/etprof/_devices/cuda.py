"""ExecuTorch's CUDA backend. It needs NVIDIA's runtime library, so it is never linked."""

import ctypes
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._build.toolchain import executorch
from etprof._build.toolchain.packages import Wheel
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device

BACKEND = "CudaBackend"

_RUNTIME = Wheel("nvidia-cuda-runtime", "13.2.86")
_CUDA = 13


def cuda_libraries(device: Device, model: Path) -> list[Path]:
    """What to load for `model`, in order. Nothing is fetched unless there is a GPU for it."""
    obstacle = _gpu_obstacle() if isinstance(device, HostDevice) else f"{device.name} is a phone"
    if obstacle:
        raise EtprofError(
            f"{model}: it is exported for CUDA, and {obstacle}. Run it on a computer with an "
            f"NVIDIA GPU and a driver for CUDA {_CUDA}, or export it for XNNPACK."
        )
    runtime = _RUNTIME.fetch() / "nvidia" / f"cu{_CUDA}" / "lib" / f"libcudart.so.{_CUDA}"
    # The backend finds its other parts by where it lies in the wheel.
    return [runtime, executorch.sdk() / "lib" / "libexecutorch_backend_cuda.so"]


def _gpu_obstacle() -> str | None:
    """Why CUDA cannot run here, or None. The driver's functions return 0 for success."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "this computer has no NVIDIA driver"
    gpus, version = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(gpus)) or not gpus.value:
        return "this computer's NVIDIA driver finds no GPU"
    driver.cuDriverGetVersion(ctypes.byref(version))
    if (major := version.value // 1000) < _CUDA:
        return f"this computer's NVIDIA driver is for CUDA {major}"
    return None
