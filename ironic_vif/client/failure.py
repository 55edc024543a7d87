"""How a command ends when it does not succeed."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    TIMED_OUT = 3
    FINDINGS = 4
    UNAVAILABLE = 5
    WOULD_CHANGE = 6
    INTERRUPTED = 130


class Failure(Exception):
    """Shown to the user as one line."""

    def __init__(self, message: str, status: Exit = Exit.FAILED, code: str | None = None) -> None:
        """`code` is that of the service's error."""
        super().__init__(message)
        self.code = code
        self.status = status


class NoNodes(Failure):
    """The selection is empty. A script that reads JSON still gets a list."""
