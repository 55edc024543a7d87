"""How a kind of record is shown, chosen by `fields`, sorted and paged."""

import operator
import urllib.parse
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Generic, TypeVar

from ironic_vif.api import versions
from ironic_vif.api.call import Call
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.conf import CONF
from ironic_vif.db import listing, schema
from ironic_vif.db.listing import Condition
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Chassis, Json, Node, Port, Portgroup

R = TypeVar("R", Node, Port, Portgroup, Chassis)
P = TypeVar("P", Node, Port, Portgroup, Chassis, Attachment)
Reader = Callable[[Any], Any]

PAGING = {
    "limit": shapes.whole_number(1),
    "marker": shapes.UUID,
    "sort_key": shapes.TEXT,
    "sort_dir": shapes.one_of("asc", "desc"),
}
LISTING = {**PAGING, "fields": shapes.WORDS, "detail": shapes.BOOLEAN}


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="microseconds") + "+00:00" if moment else None


def columns(names: str) -> dict[str, Reader]:
    """Readers for fields that are shown as they are stored."""
    return {name: operator.attrgetter(name) for name in names.split()}


def times(names: str = "created_at updated_at") -> dict[str, Reader]:
    def reader(name: str) -> Reader:
        return lambda record: timestamp(getattr(record, name))

    return {name: reader(name) for name in names.split()}


def nothing(record: object) -> None:
    """The reader of a field that is always null, or that is filled in afterwards."""


def page_size(call: Call) -> int:
    return int(min(call.query.get("limit", CONF.api.max_limit), CONF.api.max_limit))


def with_next(call: Call, name: str, items: list[Json], marker: str | None) -> Json:
    """A full page links to the next one, with the same filters."""
    if len(items) < page_size(call):
        return {name: items}
    query = {k: ",".join(v) if isinstance(v, list) else v for k, v in call.query.items()}
    query.update(limit=page_size(call), marker=marker)
    link = call.route.path.format_map(call.path)
    return {name: items, "next": f"{call.base_url}{link}?{urllib.parse.urlencode(query)}"}


def read_page(
    call: Call,
    kind: type[P],
    visible: Sequence[Condition],
    filters: Sequence[Condition],
    sort_key: str = "id",
    marker_field: str = "uuid",
) -> list[P]:
    """The marker may have left the filters since the last page, but it must be visible."""
    after = None
    if marker := call.query.get("marker"):
        is_marker = schema.TABLE_OF[kind].c[marker_field] == marker
        found = listing.page(call.db, kind, [*visible, is_marker], limit=1)
        if not found:
            raise errors.NotFound(f"The marker {marker} could not be found.")
        after = found[0]
    return listing.page(
        call.db,
        kind,
        [*visible, *filters],
        limit=page_size(call),
        after=after,
        sort_key=sort_key,
        descending=call.query.get("sort_dir") == "desc",
    )


def chosen_fields(call: Call, known: Collection[str], default: Collection[str]) -> Collection[str]:
    fields = call.query.get("fields")
    if "detail" in call.query and call.minor < versions.DETAIL_PARAMETER:
        raise errors.Invalid(versions.needs("detail", versions.DETAIL_PARAMETER, call.minor))
    if fields and call.query.get("detail"):
        raise errors.Invalid("Give either fields or detail, not both.")
    if not fields:
        detail = call.query.get("detail") or call.route.path.endswith("/detail")
        return known if detail else default
    if unknown := set(fields) - {*known, "links"}:
        raise errors.Invalid(f"There is no field {shapes.quoted(unknown)}.")
    return [name for name in fields if name != "links"]


class Resource(Generic[R]):
    def __init__(
        self,
        name: str,
        kind: type[R],
        readers: Mapping[str, Reader],
        *,
        summary: str,
        children: str = "",
        finish: Callable[[Call, Sequence[R], list[Json]], None] | None = None,
    ) -> None:
        """`finish` fills in, for a whole page at once, what a record alone cannot tell."""
        self.name = name
        self.kind: type[R] = kind
        self.table = schema.TABLE_OF[kind]
        self.gates = versions.FIELDS[name]
        self._readers = readers
        self._summary = summary.split()
        self._children = children.split()
        self._known = [*readers, *self._children]
        self._finish: Callable[[Call, Sequence[R], list[Json]], None] | None = finish

    def check_query(self, call: Call) -> None:
        versions.require(call.minor, versions.PARAMETERS[self.name], call.query)
        versions.require(call.minor, self.gates, call.query.get("fields", ()))

    def show(self, call: Call, record: R) -> Json:
        self.check_query(call)
        return self._items(call, [record], chosen_fields(call, self._known, self._known))[0]

    def created(self, call: Call, record: R) -> Reply:
        location = call.url(f"{self.name}/{record.uuid}")
        return Reply(201, self.show(call, record), {"Location": location})

    def page(self, call: Call, visible: Sequence[Condition], filters: Sequence[Condition]) -> Json:
        fields = chosen_fields(call, self._known, self._summary)
        records = read_page(call, self.kind, visible, filters, self._sort_key(call))
        marker = records[-1].uuid if records else None
        return with_next(call, self.name, self._items(call, records, fields), marker)

    def _sort_key(self, call: Call) -> str:
        key: str = call.query.get("sort_key", "id")
        versions.require(call.minor, self.gates, [key])
        column = self.table.c.get(key)
        if column is None and self._readers.get(key) is nothing:
            return "id"
        shown = key == "id" or key in self._readers
        if column is None or not shown or isinstance(column.type, schema.JsonText):
            raise errors.Invalid(f"{self.name} cannot be sorted by {shapes.quoted([key])}.")
        return key

    def _items(self, call: Call, records: Sequence[R], fields: Collection[str]) -> list[Json]:
        shown = [name for name in fields if call.minor >= self.gates.get(name, 0)]
        readers = [(name, self._readers[name]) for name in shown if name in self._readers]
        children = [name for name in self._children if name in shown]
        items = []
        for record in records:
            item = {name: read(record) for name, read in readers}
            path = f"{self.name}/{record.uuid}"
            item["links"] = call.links(path)
            for child in children:
                item[child] = call.links(f"{path}/{child}")
            items.append(item)
        if self._finish and items:
            self._finish(call, records, items)
        return items
