"""Recognise secrets in what clients and inventory files hold. Nothing here needs them."""

import re

_KEY = re.compile(
    r"passw|passphrase|secret|token|credential|community|pwd$|(^|[_-])(pass|sig|signature)$"
    r"|(priv|private|auth|api|kg|ssh)_?key|key_contents",
    re.IGNORECASE,
)
# People leave a password's slashes unescaped. Only an image's digest is sure to be no host.
_URL_USER = re.compile(r"(?<=://)(?:[^/\s:\[]*:(?:(?!://)\S){0,1024}@(?!sha(?:256|512):)|[^/\s]*@)")
_NAME = re.compile(r"(?<![\w.-])([\w.-]{1,80})=")
_QUERY_VALUE = re.compile(r"[^\s&]*&?")
_WORD_VALUE = re.compile(r"""(?:"[^"]*"?|'[^']*'?|\S*) ?""")


def is_secret(key: str) -> bool:
    return bool(_KEY.search(key))


def removed_from(text: str) -> str:
    """Without a URL's user and password, and without each `name=value` that names a secret."""
    text = _URL_USER.sub("", text)
    kept, start = [], 0
    for name in _NAME.finditer(text):
        if name.start() >= start and is_secret(name[1]):
            in_query = text[name.start() - 1 : name.start()] in ("?", "&")
            value = (_QUERY_VALUE if in_query else _WORD_VALUE).match(text, name.end())
            assert value
            kept.append(text[start : name.start()])
            start = value.end()
    return "".join([*kept, text[start:]]).rstrip("?& ") if kept else text
