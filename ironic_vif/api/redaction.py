"""Drop the secrets that clients put in driver_info and instance_info. Nothing here needs them."""

import re
from typing import Any

FIELDS = ("driver_info", "instance_info")

_SECRET_KEY = re.compile(
    r"password|passwd|passphrase|secret|token|credential|community|private_?key|api_?key"
    r"|(^|[_-])(pass|pwd|key|key_contents)$|^(adminpass|configdrive|image_url|user_data)$",
    re.IGNORECASE,
)
_URL_CREDENTIALS = re.compile(r"^([a-z][a-z0-9+.-]{0,30}://)[^/]*@", re.IGNORECASE)


def without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: without_secrets(v) for k, v in value.items() if not _SECRET_KEY.search(k)}
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    return _URL_CREDENTIALS.sub(r"\1", value) if isinstance(value, str) else value


def names_secret(pointer: str) -> bool:
    """Whether a patch's path leads to a secret, which is never there to replace or remove."""
    _, field, *keys = pointer.split("/")
    return field in FIELDS and any(_SECRET_KEY.search(key) for key in keys)
