"""Read and explain ExecuTorch traces."""

from etprof._errors import EtprofError

__all__ = ["EtprofError"]
