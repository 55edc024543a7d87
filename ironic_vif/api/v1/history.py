"""History: the fleet's, which can be followed, and a node's in Ironic's form."""

from ironic_vif.api import resource, versions, waiters
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import waits
from ironic_vif.api.web import shapes
from ironic_vif.api.web.routing import accepts
from ironic_vif.db import history, inventory, schema
from ironic_vif.db.listing import Condition
from ironic_vif.model import errors
from ironic_vif.model.records import HistoryEntry, Json
from ironic_vif.model.states import Action

_table = schema.history
_READERS: dict[str, resource.Reader] = {
    **resource.columns(
        "uuid action state code reason node_uuid node_name purpose port_uuid portgroup_uuid "
        "address caller request_id conductor"
    ),
    **resource.times("created_at"),
    "vif": lambda entry: entry.vif_id,
    "cursor": lambda entry: entry.sequence,
}
_SUMMARY_CHARACTERS = 255


def _of_project(project: str | None) -> list[Condition]:
    return [inventory.of_project(_table, project)] if project else []


def _node_filter(call: Call, ident: str) -> tuple[Condition, str]:
    """The condition and the key to wait on. History outlives nodes, so none need exist."""
    uuid = shapes.canonical_uuid(ident)
    if uuid is None:
        try:
            uuid = call.find_node(ident).uuid
        except errors.NodeNotFound:
            return _table.c.node_name == ident, waiters.ANY_NODE
    return _table.c.node_uuid == uuid, uuid


@accepts(
    limit=resource.PAGING["limit"],
    sort_dir=resource.PAGING["sort_dir"],
    after=shapes.whole_number(0),
    timeout=shapes.SECONDS,
    node=shapes.IDENT,
    vif=shapes.IDENT,
    address=shapes.MAC,
    action=shapes.one_of(*Action),
)
def search(call: Call) -> Json:
    query, key = call.query, waiters.ANY_NODE
    conditions = _of_project(call.listed_project)
    for name, column in (("vif", "vif_id"), ("address", "address"), ("action", "action")):
        if name in query:
            conditions.append(_table.c[column] == query[name])
    if "node" in query:
        condition, key = _node_filter(call, query["node"])
        conditions.append(condition)
    cursor = query.get("after", 0)

    def check() -> tuple[bool, list[HistoryEntry]]:
        nonlocal cursor
        entries, cursor = history.search(
            call.db,
            conditions,
            after=cursor,
            limit=resource.page_size(call),
            newest_first=query.get("sort_dir") == "desc",
        )
        return bool(entries), entries

    entries = waits.until(call, key, check) if "timeout" in query else check()[1]
    items = [{name: read(entry) for name, read in _READERS.items()} for entry in entries]
    return {"history": items, "cursor": cursor}


def _ironic_view(call: Call, entry: HistoryEntry, detail: bool) -> Json:
    words = [entry.action.replace("_", " "), entry.vif_id, entry.state]
    event = " ".join(filter(None, words)) + (f": {entry.reason}" if entry.reason else "")
    failed = entry.code or entry.state in ("error", "failed", "deploy failed", "adopt failed")
    item: Json = {
        "uuid": entry.uuid,
        "created_at": resource.timestamp(entry.created_at),
        "severity": "ERROR" if failed else "INFO",
        "event": event if detail else event[:_SUMMARY_CHARACTERS],
        "links": call.links(f"nodes/{entry.node_uuid}/history/{entry.uuid}")[:1],
    }
    if detail:
        item.update(event_type=entry.action, conductor=entry.conductor, user=entry.caller)
        item.update(project=None, state=entry.state)
        item.update(target_provision_state=None, duration_seconds=None)
    gates = versions.FIELDS["history"]
    return {name: value for name, value in item.items() if call.minor >= gates.get(name, 0)}


def _of_node(call: Call) -> list[Condition]:
    return [_table.c.node_uuid == call.node.uuid, *_of_project(call.identity.project)]


def _entry(call: Call, uuid: str) -> HistoryEntry:
    found, _ = history.search(call.db, [*_of_node(call), _table.c.uuid == uuid], limit=1)
    if not found:
        raise errors.NotFound(f"History entry {uuid} could not be found.")
    return found[0]


@accepts(
    **{**resource.PAGING, "sort_key": shapes.one_of("id", "created_at")}, detail=shapes.BOOLEAN
)
def of_node(call: Call) -> Json:
    conditions, newest_first = _of_node(call), call.query.get("sort_dir") == "desc"
    if "marker" in call.query:
        place = _entry(call, call.query["marker"]).sequence
        conditions.append(_table.c.sequence < place if newest_first else _table.c.sequence > place)
    limit = resource.page_size(call)
    entries, _ = history.search(call.db, conditions, limit=limit, newest_first=newest_first)
    items = [_ironic_view(call, entry, call.query.get("detail", False)) for entry in entries]
    return resource.with_next(call, "history", items, entries[-1].uuid if entries else None)


def show(call: Call) -> Json:
    return _ironic_view(call, _entry(call, call.path["entry"]), detail=True)
