"""What a body or a query string may hold, declared as WSME types. Only this module uses WSME."""

import functools
import re
import uuid
from collections.abc import Callable, Collection, Iterable
from typing import Any

from oslo_utils import uuidutils
from wsme import exc, types
from wsme.rest.json import fromjson

from ironic_vif.model import addresses, errors
from ironic_vif.model.records import Json

_CANONICAL_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Dots alone would be read as a step in a URL's path.
_NAME = re.compile(r"(?!\.\.?\Z)[A-Za-z0-9._~-]{1,255}")
_MOST_LISTED = 1000
# The words that oslo.utils takes. Importing its strutils would add 6% to every start.
_TRUE = ("1", "t", "true", "on", "y", "yes")
_FALSE = ("0", "f", "false", "off", "n", "no")


class Kind:
    """Turns a value into its stored form, or raises ValueError with the rest of a sentence."""

    def __init__(self, convert: Callable[[Any], Any]) -> None:
        self.validate = convert

    def parse(self, name: str, value: Any) -> Any:
        try:
            return self.validate(value)
        except ValueError as fault:
            raise errors.Invalid(f"{name} {fault}.") from None


class _Field(types.UserType):  # type: ignore[misc]
    """It converts in frombasetype, which WSME calls once; validate would be called twice."""

    def __init__(self, name: str, kind: Kind) -> None:
        self.frombasetype = functools.partial(kind.parse, name)


class Shape:
    """An object with known keys. Null passes for every key that is not required."""

    def __init__(self, what: str, required: Collection[str] = (), /, **kinds: Kind) -> None:
        self.what = what
        self.kinds = kinds
        self._required = required
        self._keys = {name: f"key{number}" for number, name in enumerate(kinds)}
        attributes = {
            key: types.wsattr(_Field(name, kinds[name]), name=name)
            for name, key in self._keys.items()
        }
        # Without a given order, WSME looks for one by parsing source files, which is slow.
        order = {"_wsme_attr_order": list(attributes)}
        self._type = type(types.Base)("Shape", (types.Base,), {**attributes, **order})

    def parse(self, value: Any, *, partial: bool = False) -> Json:
        """The keys that were given, with their values in stored form."""
        if not isinstance(value, dict):
            raise errors.Invalid(f"{self.what} must be a JSON object.")
        try:
            parsed = fromjson(self._type, value)
        except exc.UnknownAttribute as fault:
            raise errors.Invalid(
                f"{self.what} cannot have {quoted(fault.attributes)}. "
                f"It takes: {', '.join(sorted(self.kinds)) or 'nothing'}."
            ) from None
        for name in self._required:
            if value.get(name) is None and (name in value or not partial):
                raise errors.Invalid(f"{self.what} must have {name}.")
        return {name: getattr(parsed, self._keys[name]) for name in value}


def quoted(words: Iterable[str]) -> str:
    """A caller's words for a message, of bounded length."""
    return ", ".join(repr(word[:80]) for word in sorted(words)[:10])


def canonical_uuid(text: str) -> str | None:
    if _CANONICAL_UUID.fullmatch(text):
        return text
    return str(uuid.UUID(text)) if len(text) >= 32 and uuidutils.is_uuid_like(text) else None


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a string")
    return value


def text(longest: int = 255, *, shortest: int = 0) -> Kind:
    def convert(value: Any) -> str:
        if not shortest <= len(_string(value)) <= longest:
            raise ValueError(f"must have {shortest} to {longest} characters")
        return str(value)

    return Kind(convert)


def matching(pattern: str, description: str) -> Kind:
    compiled = re.compile(pattern)

    def convert(value: Any) -> str:
        if not compiled.fullmatch(_string(value)):
            raise ValueError(f"must be {description}")
        return str(value)

    return Kind(convert)


def one_of(*choices: str) -> Kind:
    def convert(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"must be one of: {', '.join(choices)}")
        return value

    return Kind(convert)


def whole_number(lowest: int, highest: int = 2**62) -> Kind:
    def convert(value: Any) -> int:
        if not re.fullmatch(r"[0-9]{1,19}", str(value)) or not lowest <= int(value) <= highest:
            raise ValueError(f"must be a whole number from {lowest} to {highest}")
        return int(value)

    return Kind(convert)


def list_of(convert_item: Callable[[Any], Any]) -> Kind:
    def convert(value: Any) -> list[Any]:
        if not isinstance(value, list) or len(value) > _MOST_LISTED:
            raise ValueError(f"must be a list of at most {_MOST_LISTED} items")
        return [convert_item(item) for item in value]

    return Kind(convert)


def _typed(expected: type, description: str) -> Kind:
    def convert(value: Any) -> Any:
        if not isinstance(value, expected):
            raise ValueError(f"must be {description}")
        return value

    return Kind(convert)


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool | str) or str(value).lower() not in (*_TRUE, *_FALSE):
        raise ValueError("must be true or false")
    return str(value).lower() in _TRUE


def _seconds(value: Any) -> float:
    if not isinstance(value, float) and not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", _string(value)):
        raise ValueError("must be a number of seconds")
    return float(value)


def _uuid(value: Any) -> str:
    if not (canonical := canonical_uuid(_string(value))):
        raise ValueError(f"must be a UUID, and {quoted([value])} is none")
    return canonical


def _ident(value: Any) -> str:
    if canonical := canonical_uuid(_string(value)):
        return canonical
    if not _NAME.fullmatch(value):
        raise ValueError(
            f"{quoted([value])} is neither a UUID nor a name of 1 to 255 letters, digits "
            "and the signs - . _ ~"
        )
    return str(value)


def _name(value: Any) -> str:
    if canonical_uuid(_ident(value)):
        raise ValueError("must not look like a UUID")
    if value == "detail":
        raise ValueError("must not be detail, which is a route")
    return str(value)


def _words(value: Any) -> list[str]:
    words = value if isinstance(value, list) else _string(value).split(",")
    if len(words) > _MOST_LISTED:
        raise ValueError(f"must have at most {_MOST_LISTED} items")
    return list(dict.fromkeys(filter(None, map(str.strip, words))))


ANYTHING = Kind(lambda value: value)
OBJECT = _typed(dict, "a JSON object")
LIST = _typed(list, "a list")
BOOLEAN = Kind(_boolean)
SECONDS = Kind(_seconds)
TEXT = text()
UUID = Kind(_uuid)
NAME = Kind(_name)
# A UUID, which is made canonical, or a name.
IDENT = Kind(_ident)
MAC = Kind(lambda value: addresses.nic_address(_string(value)))
# Words with commas between them.
WORDS = Kind(_words)
