"""VIFs: Ironic's routes below a node, and the fleet-wide view."""

import sqlalchemy as sa

from ironic_vif.api import resource, versions
from ironic_vif.api.call import SEE_NODE, Call, NodeCall
from ironic_vif.api.v1 import waits
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import accepts
from ironic_vif.db import attachments, history, inventory, schema
from ironic_vif.db.listing import Condition
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, HistoryEntry, Json, Node
from ironic_vif.model.states import DETACHED, SERVICE_TARGETS, Action, Target, VifState
from ironic_vif.network import registry
from ironic_vif.neutron.client import api_client, unknown_vif

_table = schema.attachments
_SELECTORS = ("port_uuid", "portgroup_uuid")


def view(record: Attachment) -> Json:
    return {
        "id": record.vif_id,
        "node_uuid": record.node_uuid,
        "port_uuid": record.port_uuid,
        "portgroup_uuid": record.portgroup_uuid,
        "address": record.address,
        "purpose": record.purpose,
        "state": record.state,
        "reason": record.reason,
        "vif": record.vif,
        "created_at": resource.timestamp(record.created_at),
        "updated_at": resource.timestamp(record.updated_at),
    }


def on_listed_nodes(call: Call, table: sa.Table) -> list[Condition]:
    """Confine a list of things on nodes to the nodes that the caller may list."""
    project = call.listed_project
    return (
        [inventory.on_nodes(table, inventory.of_project(schema.nodes, project))] if project else []
    )


def require_visible(call: Call, node: Node, vif_id: str) -> None:
    """The port is written with the service's credentials, so first read it with the caller's."""
    identity = call.identity
    interface = registry.get(node.network_interface)
    if not (identity.project and identity.token) or not interface.uses_neutron:
        return
    if not api_client("attach").is_visible(identity.token, vif_id):
        raise unknown_vif(vif_id)


@accepts(detail=shapes.BOOLEAN)
def of_node(call: Call) -> Json:
    if not call.query.get("detail"):
        return {"vifs": call.inquire(lambda rpc, context, node: rpc.vif_list(context, node))}
    records = inventory.find_all(call.db, Attachment, "node_uuid", call.node.uuid)
    return {"vifs": [view(record) for record in records if not record.temporary]}


def _requested_vif(call: Call) -> Json:
    if not isinstance(call.body, dict) or "id" not in call.body:
        raise errors.Invalid('The body must be a JSON object with the VIF\'s "id".')
    vif = {**call.body, "id": shapes.IDENT.parse("id", call.body["id"])}
    selectors = [key for key in _SELECTORS if vif.get(key) is not None]
    for key in selectors:
        vif[key] = shapes.UUID.parse(key, vif[key])
    if len(selectors) > 1:
        if call.minor >= versions.ONE_NIC_SELECTOR:
            raise errors.Invalid("Give either port_uuid or portgroup_uuid, not both.")
        del vif["portgroup_uuid"]
    return vif


def _change(
    call: Call, rpc_call: NodeCall[None], vif_id: str, attaches: str | None = None
) -> Reply:
    preferences = call.request.environ.get("HTTP_PREFER", "").lower().split(",")
    wait = "respond-async" not in [word.partition(";")[0].strip() for word in preferences]
    call.change(rpc_call, wait=wait, attaches=attaches)
    if wait:
        return Reply(204)
    headers = {"Location": call.url(f"vifs/{vif_id}"), "Preference-Applied": "respond-async"}
    return Reply(202, headers=headers)


@accepts(dry_run=shapes.BOOLEAN)
def attach(call: Call) -> Reply:
    vif = _requested_vif(call)
    if call.identity.restricted:
        require_visible(call, call.node, vif["id"])
    if call.query.get("dry_run"):
        return Reply(
            200, call.inquire(lambda rpc, context, node: rpc.vif_dry_run(context, node, vif))
        )
    return _change(
        call,
        lambda rpc, context, node: rpc.vif_attach(context, node, vif),
        vif["id"],
        attaches=vif["id"],
    )


def detach(call: Call) -> Reply:
    if "vif" not in call.path:
        raise errors.Invalid(f"Name the VIF to detach from node {call.node.uuid} in the path.")
    return _change(
        call,
        lambda rpc, context, node: rpc.vif_detach(context, node, call.path["vif"]),
        call.path["vif"],
    )


@accepts(
    limit=resource.PAGING["limit"],
    sort_dir=resource.PAGING["sort_dir"],
    marker=shapes.IDENT,
    node=shapes.IDENT,
    address=shapes.MAC,
    state=shapes.one_of(*VifState),
    purpose=shapes.one_of(Target.TENANT, *SERVICE_TARGETS),
)
def index(call: Call) -> Json:
    query = {"purpose": Target.TENANT.value, **call.query}
    filters: list[Condition] = [_table.c.vif_id.is_not(None)]
    filters += [
        _table.c[name] == query[name] for name in ("purpose", "state", "address") if name in query
    ]
    if "node" in query:
        filters.append(_table.c.node_uuid == call.find_node(query["node"]).uuid)
    visible = on_listed_nodes(call, _table)
    records = resource.read_page(call, Attachment, visible, filters, marker_field="vif_id")
    marker = records[-1].vif_id if records else None
    return resource.with_next(call, "vifs", [view(record) for record in records], marker)


def _may_see(call: Call, node: Node | HistoryEntry | None) -> bool:
    return node is not None and call.allowed(SEE_NODE, node) and call.allowed("node:vif:list", node)


def _record(call: Call) -> Attachment | None:
    record = attachments.by_vif(call.db, call.path["vif"])
    if record and call.identity.restricted:
        return (
            record
            if _may_see(call, inventory.find(call.db, Node, "uuid", record.node_uuid))
            else None
        )
    return record


def _not_found(call: Call) -> errors.NotFound:
    return errors.NotFound(f"VIF {call.path['vif']} could not be found.")


def _how_it_ended(call: Call) -> Json:
    """A waiter may arrive after the record has gone; history still knows why it went."""
    entries = [
        entry for entry in history.of_vif(call.db, call.path["vif"]) if _may_see(call, entry)
    ]
    if not entries:
        raise _not_found(call)
    last = entries[0]
    life = [entry for entry in entries if entry.attachment_uuid == last.attachment_uuid]
    failure = next((entry for entry in life if entry.action == Action.ATTACH_FAILED), None)
    return view(
        Attachment(
            vif_id=last.vif_id,
            node_uuid=last.node_uuid,
            port_uuid=last.port_uuid,
            portgroup_uuid=last.portgroup_uuid,
            address=last.address,
            purpose=last.purpose or Target.TENANT,
            state=VifState.ERROR if failure else DETACHED,
            reason=(failure or last).reason,
            created_at=life[-1].created_at,
            updated_at=last.created_at,
        )
    )


@accepts(wait=shapes.one_of(*VifState, DETACHED), timeout=shapes.SECONDS)
def show(call: Call) -> Json:
    first = _record(call)
    if "wait" not in call.query:
        if first is None:
            raise _not_found(call)
        return view(first)

    def check() -> tuple[bool, Attachment | None]:
        record = _record(call)
        if record is None or first is None or record.uuid != first.uuid:
            return True, record
        failed = record.state == VifState.ERROR or bool(record.failure and record.settled)
        return failed or record.state == call.query["wait"], record

    last = waits.until(call, first.node_uuid if first else "", check)
    return view(last) if last else _how_it_ended(call)
