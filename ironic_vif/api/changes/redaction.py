"""Drop the secrets that clients put in driver_info and instance_info. Nothing here needs them."""

import re
from typing import Any

from ironic_vif.model import secrets

FIELDS = ("driver_info", "instance_info")

# In these two fields, such keys hold secrets too.
_ALSO_SECRET = re.compile(
    r"(^|[_-])key$|^(adminpass|configdrive|image_url|user_data)$", re.IGNORECASE
)


def _is_secret(key: str) -> bool:
    return secrets.is_secret(key) or bool(_ALSO_SECRET.search(key))


def without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: without_secrets(v) for k, v in value.items() if not _is_secret(k)}
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    return secrets.removed_from(value) if isinstance(value, str) else value


def names_secret(pointer: str) -> bool:
    """Whether a patch's path leads to a secret, which is never there to replace or remove."""
    _, field, *keys = pointer.split("/")
    return field in FIELDS and any(_is_secret(key) for key in keys)
