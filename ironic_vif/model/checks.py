"""The result of one of the doctor's checks."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Check(NamedTuple):
    check: str
    # Which one, if the check applies to several conductors, networks or switches.
    subject: str | None
    status: str
    # It changes only with the cause, so that equal results can be merged, and logged once.
    detail: str
    remedy: str | None = None


def passed(check: str, detail: str, subject: str | None = None) -> Check:
    return Check(check, subject, Status.OK, detail)


def failed(check: str, detail: str, remedy: str, subject: str | None = None) -> Check:
    return Check(check, subject, Status.FAILED, detail, remedy)
