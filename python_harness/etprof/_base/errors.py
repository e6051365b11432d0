"""The error that users are meant to see."""


class EtprofError(Exception):
    """Bad input, or a missing tool or device.

    The message names the file or argument, the cause and the fix. The command line prints it
    without a traceback and exits with 2.
    """
