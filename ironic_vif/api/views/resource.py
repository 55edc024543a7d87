"""How one of Ironic's resources is shown, chosen by `fields`, sorted and paged."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Generic, TypeVar

from ironic_vif.api.request import paging, versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import array, document, quoted
from ironic_vif.api.views import attributes
from ironic_vif.db.queries.paging import Page, can_sort_by
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, Json, Node, Port, Portgroup

R = TypeVar("R", Node, Port, Portgroup, Chassis)

SHOW_PARAMETERS = {"fields": fields.WORDS}
LIST_PARAMETERS = {**paging.PARAMETERS, **SHOW_PARAMETERS, "detail": fields.BOOLEAN}


def chosen_fields(
    context: RequestContext, known: Collection[str], default: Collection[str]
) -> Collection[str]:
    query = context.query
    chosen = query.get("fields")
    if "detail" in query and context.minor < versions.DETAIL_PARAMETER:
        raise errors.Invalid(versions.needs("detail", versions.DETAIL_PARAMETER, context.minor))
    if chosen and query.get("detail"):
        raise errors.Invalid("Give either fields or detail, not both.")
    if not chosen:
        return known if query.get("detail") or context.route.path.endswith("/detail") else default
    if unknown := set(chosen) - {*known, "links"}:
        raise errors.Invalid(f"There is no field {quoted(unknown)}.")
    return [name for name in chosen if name != "links"]


class Resource(Generic[R]):
    """Its answers are plain dicts: WSME's complex types would dominate a long page's cost."""

    def __init__(
        self,
        name: str,
        kind: type[R],
        shown: Mapping[str, attributes.Attribute],
        *,
        summary: str,
        children: str = "",
        finish: Callable[[RequestContext, Sequence[R], list[Json]], None] | None = None,
    ) -> None:
        """`finish` fills in, for a whole page at once, what a record alone cannot tell."""
        self.name = name
        self.kind: type[R] = kind
        self.field_versions = versions.FIELDS[name]
        self._shown = shown
        self._summary = summary.split()
        self._children = children.split()
        self._known = [*shown, *self._children]
        self._finish: Callable[[RequestContext, Sequence[R], list[Json]], None] | None = finish
        keys = {key: attribute.type for key, attribute in shown.items()}
        keys.update(dict.fromkeys(["links", *self._children], attributes.LINKS))
        self.item_type = document(kind.__name__, self._known, **keys)
        self.page_type = document(
            f"{kind.__name__}Page", ["next"], **{name: array(self.item_type)}, next=str
        )

    def check_query(self, context: RequestContext) -> None:
        versions.require(context.minor, versions.PARAMETERS[self.name], context.query)
        versions.require(context.minor, self.field_versions, context.query.get("fields", ()))

    def show(self, context: RequestContext, record: R) -> Json:
        self.check_query(context)
        return self._items(context, [record], chosen_fields(context, self._known, self._known))[0]

    def created(self, context: RequestContext, record: R) -> Json:
        item = self.show(context, record)
        context.set_location(f"{self.name}/{record.uuid}")
        return item

    def page(self, context: RequestContext, read: Callable[[Page], list[R]]) -> Json:
        chosen = chosen_fields(context, self._known, self._summary)
        records = read(paging.requested(context, self._sort_key(context)))
        return {
            self.name: self._items(context, records, chosen),
            **paging.next_link(context, records),
        }

    def _sort_key(self, context: RequestContext) -> str:
        key: str = context.query.get("sort_key", "id")
        versions.require(context.minor, self.field_versions, [key])
        if key == "id" or self._shown.get(key) is attributes.NULL:
            return "id"
        if key not in self._shown or not can_sort_by(self.kind, key):
            raise errors.Invalid(f"{self.name} cannot be sorted by {quoted([key])}.")
        return key

    def _items(
        self, context: RequestContext, records: Sequence[R], chosen: Collection[str]
    ) -> list[Json]:
        names = [name for name in chosen if context.minor >= self.field_versions.get(name, 0)]
        readers = [(name, self._shown[name].read) for name in names if name in self._shown]
        children = [name for name in self._children if name in names]
        items = []
        for record in records:
            item = {name: read(record) for name, read in readers}
            path = f"{self.name}/{record.uuid}"
            item["links"] = attributes.links(context, path)
            for child in children:
                item[child] = attributes.links(context, f"{path}/{child}")
            items.append(item)
        if self._finish and items:
            self._finish(context, records, items)
        return items
