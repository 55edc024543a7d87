"""The fields of a view that is a plain dict: how each is read from a record, and its type."""

import operator
import typing
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.types import PassThrough, array, document, nullable
from ironic_vif.model.records import Json

TIME = PassThrough({"type": "string", "format": "date-time"})
LINK = document("Link", href=str, rel=str)
LINKS = array(LINK)

_TYPE_OF: dict[object, object] = {
    **{simple: simple for simple in (str, int, bool)},
    **{simple | None: nullable(simple) for simple in (str, int, bool)},
    Json: {"type": "object"},
    list[str]: array(str),
}


class Attribute(NamedTuple):
    read: Callable[[Any], Any]
    type: object


# What Ironic learns from hardware, and so is never known here.
NULL = Attribute(lambda record: None, {"type": "null"})


def stored(kind: type, names: str) -> dict[str, Attribute]:
    """Fields that are shown as they are stored."""
    hints = typing.get_type_hints(kind)
    return {
        name: Attribute(operator.attrgetter(name), _TYPE_OF[hints[name]]) for name in names.split()
    }


def type_of(name: str, record: type, /, **known: object) -> PassThrough:
    """The type of a named tuple that is shown whole. `known` adds keys or narrows them."""
    hints = typing.get_type_hints(record)
    keys = {key: known.get(key) or _TYPE_OF[hint] for key, hint in hints.items()}
    return document(name, **keys | known)


def times(names: str = "created_at updated_at") -> dict[str, Attribute]:
    def attribute(name: str) -> Attribute:
        datatype = TIME if name == "created_at" else nullable(TIME)
        return Attribute(lambda record: timestamp(getattr(record, name)), datatype)

    return {name: attribute(name) for name in names.split()}


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="microseconds") + "+00:00" if moment else None


def links(context: RequestContext, path: str) -> list[Json]:
    return [
        {"href": f"{context.base_url}/v1/{path}", "rel": "self"},
        {"href": f"{context.base_url}/{path}", "rel": "bookmark"},
    ]
