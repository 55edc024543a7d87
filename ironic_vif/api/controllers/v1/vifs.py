"""The VIFs of the whole fleet."""

from ironic_vif.api import authorization, fields, long_poll, lookup, paging
from ironic_vif.api.context import RequestContext
from ironic_vif.api.controllers.base import Controller
from ironic_vif.api.expose import expose
from ironic_vif.api.views.vifs import Vif, VifPage
from ironic_vif.db import attachments, history, inventory
from ironic_vif.db.queries import vifs as queries
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, HistoryEntry, Node
from ironic_vif.model.states import DETACHED, SERVICE_TARGETS, Action, Target, VifState
from ironic_vif.policy.access import SEE_NODE

_EQUAL = {
    "address": fields.MAC,
    "state": fields.one_of(*VifState),
    "purpose": fields.one_of(Target.TENANT, *SERVICE_TARGETS),
}


class VifsController(Controller):
    def __init__(self) -> None:
        super().__init__(variable=("vif", VifController()))

    @expose(
        VifPage,
        rule=authorization.list_rules("vif"),
        query={
            "limit": paging.LIMIT,
            "sort_dir": paging.SORT_DIR,
            "marker": fields.IDENT,
            "node": fields.IDENT,
            **_EQUAL,
        },
    )
    def get(self, context: RequestContext) -> VifPage:
        """List the fleet's VIFs.

        These are the tenants' VIFs, unless `purpose` names a service network.
        """
        query = {"purpose": Target.TENANT.value, **context.query}
        equal: list[tuple[str, object]] = [(name, query[name]) for name in _EQUAL if name in query]
        if "node" in query:
            equal.append(("node_uuid", lookup.find_node(context, query["node"]).uuid))
        project = authorization.listed_project(context)
        records = queries.page(context.db, project, equal, paging.requested(context))
        names = queries.node_names(context.db, records)
        return VifPage(
            vifs=[Vif.of(record, names.get(record.node_uuid)) for record in records],
            **paging.next_link(context, records, "vif_id"),
        )


class VifController(Controller):
    @expose(
        Vif,
        rule="node:vif:list",
        query={"wait": fields.one_of(*VifState, DETACHED), "timeout": fields.SECONDS},
    )
    def get(self, context: RequestContext) -> Vif:
        """Show a VIF, or wait until it has a state.

        A wait also ends when the VIF fails or goes, and at the timeout; so read `state`.
        A trunk's subport is found too, and has the state of its parent port.
        """
        first = _record(context)
        if "wait" not in context.query:
            if first is None:
                raise _not_found(context)
            return _view(context, first)

        def check() -> tuple[bool, Attachment | None]:
            record = _record(context)
            if record is None or first is None or record.uuid != first.uuid:
                return True, record
            failed = record.state == VifState.ERROR or bool(record.failure and record.settled)
            return failed or record.state == context.query["wait"], record

        last = long_poll.until(context, first.node_uuid if first else "", check)
        return _view(context, last) if last else _how_it_ended(context)


def _may_see(context: RequestContext, node: Node | HistoryEntry | None) -> bool:
    rules = (SEE_NODE, "node:vif:list")
    return node is not None and all(context.identity.allows(rule, node) for rule in rules)


def _record(context: RequestContext) -> Attachment | None:
    vif_id = context.path["vif"]
    record = attachments.by_vif(context.db, vif_id) or attachments.parents(
        context.db, [vif_id]
    ).get(vif_id)
    if record and context.identity.restricted:
        node = inventory.find(context.db, Node, "uuid", record.node_uuid)
        return record if _may_see(context, node) else None
    return record


def _view(context: RequestContext, record: Attachment) -> Vif:
    node_name = queries.node_names(context.db, [record]).get(record.node_uuid)
    if record.vif_id == context.path["vif"]:
        return Vif.of(record, node_name)
    return Vif.of_subport(context.path["vif"], record, node_name)


def _not_found(context: RequestContext) -> errors.NotFound:
    return errors.NotFound(f"VIF {context.path['vif']} could not be found.")


def _how_it_ended(context: RequestContext) -> Vif:
    """A waiter may arrive after the record has gone; history still knows why it went."""
    known = history.of_vif(context.db, context.path["vif"])
    entries = [entry for entry in known if _may_see(context, entry)]
    if not entries:
        raise _not_found(context)
    last = entries[0]
    life = [entry for entry in entries if entry.attachment_uuid == last.attachment_uuid]
    failure = next((entry for entry in life if entry.action == Action.ATTACH_FAILED), None)
    gone = Attachment(
        vif_id=last.vif_id,
        node_uuid=last.node_uuid,
        port_uuid=last.port_uuid,
        portgroup_uuid=last.portgroup_uuid,
        address=last.address,
        purpose=last.purpose or Target.TENANT,
        state=VifState.ERROR if failure else DETACHED,
        reason=(failure or last).reason,
        generation=last.generation or 0,
        created_at=life[-1].created_at,
        updated_at=last.created_at,
    )
    return Vif.of(gone, last.node_name)
