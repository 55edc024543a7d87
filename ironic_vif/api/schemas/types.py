"""The kinds of WSME type that requests and answers are declared with.

Each carries its JSON Schema for openapi.py. Wherever a fragment of JSON Schema needs
another schema, it may hold one of these types, or `str`, `int` or `bool`.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from wsme import exc, types
from wsme.rest.json import fromjson

from ironic_vif.model import errors
from ironic_vif.model.records import Json


class Field(types.UserType):  # type: ignore[misc]
    """A JSON value that WSME passes through as it is, with a check of our own.

    `convert` gives the value's stored form, or raises ValueError with the rest of a sentence
    that begins with the field's name. A `name` makes it a component of the OpenAPI document.
    """

    def __init__(
        self, convert: Callable[[Any], Any], json_schema: Json, name: str | None = None
    ) -> None:
        self._convert = convert
        self.json_schema = json_schema
        self.name = name

    def validate(self, value: Any) -> Any:
        return self._convert(value)

    def parse(self, name: str, value: Any) -> Any:
        try:
            return self.validate(value)
        except ValueError as fault:
            raise errors.Invalid(f"{name} {fault}.") from None


class PassThrough(Field):
    """A value that is described but not checked, such as a plain dict in an answer."""

    def __init__(self, json_schema: Json, name: str | None = None) -> None:
        super().__init__(lambda value: value, json_schema, name)


class Schema(Field):
    """An object with known keys, as a dict. Null passes for every key that is not required."""

    def __init__(
        self, name: str | None, what: str, required: Collection[str] = (), /, **fields: Field
    ) -> None:
        """`what` is the object's name in an error's message."""
        properties = {k: v if k in required else nullable(v) for k, v in fields.items()}
        json_schema = {"type": "object", "properties": properties, "required": list(required)}
        super().__init__(self.validate, {**json_schema, "additionalProperties": False}, name)
        self.fields = fields
        self.required = required
        self._what = what

    def validate(self, value: Any, *, partial: bool = False) -> Json:
        """The keys that were given, with their values in stored form."""
        _refuse_unknown(self._what, value, self.fields)
        parsed = {
            key: None if item is None else self.fields[key].parse(key, item)
            for key, item in value.items()
        }
        _refuse_missing(self._what, value, [k for k in self.required if k in value or not partial])
        return parsed


class Base(types.Base):  # type: ignore[misc]
    """A WSME complex type. An attribute that is not mandatory may be null or left out."""


class Body(Base):
    """A complex type that a request sends. It is refused in the same words as a Schema."""

    def __init_subclass__(cls) -> None:
        fromjson.when_object(cls)(_read_body)


def _read_body(datatype: type[Body], value: Any) -> Any:
    if value is None:
        return None
    # WSME alone answers a list with 500, takes null for a mandatory value, and echoes values.
    attributes = types.list_attributes(datatype)
    try:
        _refuse_unknown("The body", value, [each.name for each in attributes])
        _refuse_missing("The body", value, [each.name for each in attributes if each.mandatory])
        return fromjson.default(datatype, value)
    except exc.InvalidInput as fault:
        raise exc.ClientSideError(f"{fault.fieldname} {fault.msg}.") from None
    except errors.Invalid as fault:
        raise exc.ClientSideError(str(fault)) from None


def _refuse_unknown(what: str, value: Any, known: Collection[str]) -> None:
    if not isinstance(value, dict):
        raise errors.Invalid(f"{what} must be a JSON object.")
    if unknown := [key for key in value if key not in known]:
        raise errors.Invalid(
            f"{what} cannot have {quoted(unknown)}. "
            f"It takes: {', '.join(sorted(known)) or 'nothing'}."
        )


def _refuse_missing(what: str, value: Json, required: Iterable[str]) -> None:
    for key in required:
        if value.get(key) is None:
            raise errors.Invalid(f"{what} must have {key}.")


def quoted(words: Iterable[str]) -> str:
    """A caller's words for a message, of bounded length."""
    return ", ".join(repr(word[:80]) for word in sorted(words)[:10])


def nullable(item: object) -> Json:
    return {"anyOf": [item, {"type": "null"}]}


def array(item: object) -> Json:
    return {"type": "array", "items": item}


def enum(*words: str) -> PassThrough:
    return PassThrough({"type": "string", "enum": list(map(str, words))})


def document(name: str | None, optional: Collection[str] = (), /, **keys: object) -> PassThrough:
    """The type of a plain dict with these keys, which costs far less to send than a Base."""
    required = [key for key in keys if key not in optional]
    return PassThrough({"type": "object", "properties": keys, "required": required}, name)
