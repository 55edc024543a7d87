"""Read a request's JSON, refusing what would exhaust memory or could not be stored."""

import itertools
import json
import math
import re
from typing import Any
from wsgiref.types import WSGIEnvironment

from ironic_vif.conf import CONF
from ironic_vif.model import errors, faults

_JSON_TYPES = ("application/json", "application/json-patch+json")
# The closing quote is optional, so that an unclosed string is scanned only once.
_STRINGS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEP = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def read(environ: WSGIEnvironment) -> bytes:
    """The body as it was sent, which is empty if there is none."""
    declared = environ.get("CONTENT_LENGTH") or "0"
    chunked = "HTTP_TRANSFER_ENCODING" in environ
    if declared == "0" and not chunked:
        return b""
    if not re.fullmatch(r"[0-9]{1,20}", declared):
        raise errors.Invalid("Content-Length is not a number of bytes.")
    limit = CONF.api.max_body_size
    if int(declared) > limit:
        raise faults.too_large(limit)
    if environ.get("CONTENT_TYPE", "").partition(";")[0].strip().lower() not in _JSON_TYPES:
        raise errors.UnsupportedMediaType("Send the body with Content-Type: application/json.")
    try:
        raw: bytes = environ["wsgi.input"].read(limit + 1 if chunked else int(declared))
    except TimeoutError:
        raise errors.RequestTimeout("The body did not arrive in time.") from None
    except (OSError, ValueError):
        raise errors.Invalid("The body is cut short, or its chunks are malformed.") from None
    if not chunked and len(raw) < int(declared):
        raise errors.Invalid("The body is shorter than its Content-Length.")
    return raw


def parse(raw: bytes) -> Any:
    check_extent(raw)
    try:
        value = _DECODER.decode(raw.decode())
    except ValueError as fault:
        raise errors.Invalid(f"The body is not JSON in UTF-8: {fault}.") from None
    # Only an escape can produce these characters.
    if b"\\u" in raw:
        check_text(
            json.dumps(value, ensure_ascii=False).replace("\\\\", "").replace("\\u0000", "\0")
        )
    return value


def check_extent(raw: bytes) -> None:
    """Measure JSON text without parsing it, which could overflow the stack."""
    limits = CONF.api
    if len(raw) > limits.max_body_size:
        raise faults.too_large(limits.max_body_size)
    if raw.count(b"[") + raw.count(b"{") <= limits.max_json_depth:
        return
    brackets = _STRINGS.sub(b"", raw).translate(None, _NOT_BRACKETS)
    depths = itertools.accumulate(map(_STEP.__getitem__, brackets))
    if max(depths, default=0) > limits.max_json_depth:
        raise errors.Invalid(f"The JSON is nested more than {limits.max_json_depth} deep.")
    if len(brackets) > 2 * limits.max_json_containers:
        raise errors.TooLarge(
            f"The JSON has more than {limits.max_json_containers} objects and lists."
        )


def check_text(text: str) -> None:
    if _UNSTORABLE.search(text):
        raise errors.Invalid("Text must not hold a NUL character or half of a surrogate pair.")


def _integer(digits: str) -> int:
    if len(digits) > 20 and len(digits.lstrip("-")) > CONF.api.max_json_digits:
        raise errors.Invalid(f"An integer has more than {CONF.api.max_json_digits} digits.")
    return int(digits)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise errors.Invalid(f"{text[:40]} is not a finite number.")
    return number


_DECODER = json.JSONDecoder(parse_int=_integer, parse_float=_finite, parse_constant=_finite)
