"""Answers, and the one shape in which every error is written."""

import json
from dataclasses import dataclass, field
from typing import Any

from ironic_vif.model import errors, faults

JSON = "application/json"
RETRY_AFTER_SECONDS = 2

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(slots=True)
class Reply:
    """A body of bytes is sent as it is, and any other but None as JSON."""

    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)
    content_type: str = JSON

    def encoded(self) -> bytes:
        if self.body is None:
            return b""
        return self.body if isinstance(self.body, bytes) else _encode(self.body).encode()


def for_error(error: errors.Error) -> Reply:
    headers = {"Retry-After": str(RETRY_AFTER_SECONDS)} if error.status == 503 else {}
    return Reply(error.status, faults.body(error), headers)
