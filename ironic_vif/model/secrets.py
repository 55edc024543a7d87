"""Recognise secrets in what clients and inventory files hold. Nothing here needs them."""

import re

_KEY = re.compile(
    r"passw|passphrase|secret|token|credential|community|(^|[_-])(pwd|pass)$"
    r"|(priv|private|auth|api|kg|ssh)_?key|key_contents",
    re.IGNORECASE,
)
_URL_USER = re.compile(r"(?<=://)[^/\s]*@")


def is_secret(key: str) -> bool:
    return bool(_KEY.search(key))


def without_url_user(text: str) -> str:
    return _URL_USER.sub("", text)
