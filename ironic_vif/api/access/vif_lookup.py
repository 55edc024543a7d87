"""Find a VIF by its id, which several projects may use, among those that the caller may see."""

from ironic_vif.api.access import lookup
from ironic_vif.api.request import paging
from ironic_vif.api.request.context import RequestContext
from ironic_vif.db import attachments, inventory
from ironic_vif.db.queries.history import HistoryFilter, search
from ironic_vif.db.queries.paging import Page
from ironic_vif.model import declared, errors
from ironic_vif.model.records import Attachment, HistoryEntry, Node
from ironic_vif.policy.access import SEE_NODE, Owned

MOST_ENTRIES = 1000


def visible(context: RequestContext, vif_id: str, node_uuid: str | None) -> list[Attachment]:
    """The attachments with this id, and the one whose trunk has it as a subport."""
    found = attachments.with_id(context.db, vif_id)
    if all(each.project for each in found):
        found += attachments.parents(context.db, [vif_id]).values()
    found = [each for each in found if node_uuid in (None, each.node_uuid)]
    if not context.identity.restricted:
        return found
    nodes = (inventory.find(context.db, Node, "uuid", each.node_uuid) for each in found)
    return [
        each
        for each, node in zip(found, nodes, strict=True)
        if node
        and _may_see(context, node)
        and declared.is_shown(context.identity.project, node, each)
    ]


def one(context: RequestContext, vif_id: str, node_uuid: str | None) -> Attachment | None:
    """A project finds its own first, and then one of no project, such as its Neutron port."""
    found = visible(context, vif_id, node_uuid)
    for project in (context.identity.project, "") if context.identity.project else ():
        found = [each for each in found if each.project == project] or found
    if len(found) > 1:
        nodes = ", ".join(sorted(each.node_uuid for each in found))
        raise errors.VifAmbiguous(
            f"Several projects have a VIF {vif_id}. Choose with ?node= among {nodes}."
        )
    return found[0] if found else None


def past(context: RequestContext, vif_id: str, node_uuid: str | None) -> list[HistoryEntry]:
    """What lately happened to attachments with this id, newest first."""
    equal = [("vif_id", vif_id), *([("node_uuid", node_uuid)] if node_uuid else [])]
    wanted = HistoryFilter(context.identity.project, equal)
    entries, _ = search(context.db, wanted, Page(MOST_ENTRIES, descending=True))
    return [each for each in entries if each.attachment_uuid and _may_see(context, each)]


def page(context: RequestContext, node_uuid: str | None) -> Page:
    """A `next` link's marker is an attachment's UUID. A client may give a VIF's id instead."""
    asked = paging.requested(context)
    if not asked.marker:
        return asked
    record = inventory.find(context.db, Attachment, "uuid", asked.marker)
    if record is None:
        record = one(context, asked.marker, node_uuid)
    return asked._replace(marker=record.uuid) if record else asked


def path(context: RequestContext, vif_id: str) -> str:
    """Where the VIF on the path's node is found, now and when other projects use its id."""
    node = lookup.node(context)
    has_projects = context.identity.restricted or node.owner or node.lessee
    if has_projects or any(each.project for each in attachments.with_id(context.db, vif_id)):
        return f"nodes/{node.uuid}/vifs/{vif_id}"
    return f"vifs/{vif_id}"


def _may_see(context: RequestContext, node: Owned) -> bool:
    rules = (SEE_NODE, "node:vif:list")
    return all(context.identity.allows(rule, node) for rule in rules)
