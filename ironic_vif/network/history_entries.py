"""Write a task's changes as history entries."""

from typing import Any

from ironic_vif.conf import CONF
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model import declared, errors
from ironic_vif.model.records import Attachment, Caller, HistoryEntry
from ironic_vif.model.states import Action
from ironic_vif.model.usage import vlan_of


def entry(
    snapshot: Snapshot, action: str, attachment: Attachment | None, by: Caller, **details: Any
) -> HistoryEntry:
    node = snapshot.node
    if attachment:
        known = attachment.details or {}
        network = known.get("network") or {}
        details = {
            "attachment_uuid": attachment.uuid,
            "purpose": attachment.purpose,
            "vif_id": attachment.vif_id,
            "port_uuid": attachment.port_uuid,
            "portgroup_uuid": attachment.portgroup_uuid,
            "address": attachment.address,
            "state": attachment.state,
            "links": attachment.links,
            "generation": attachment.generation,
            "vlan": vlan_of(known),
            "network_id": network.get("id"),
            "network_name": network.get("name"),
            "fixed_ips": known.get("fixed_ips", []),
            **details,
        }
    if reason := details.get("reason"):
        details["reason"] = errors.shortened(reason)
    # A refused request and its answer may name what only its sender may see.
    is_private = action == Action.REFUSAL and by.project != node.owner
    if attachment and declared.is_stray(attachment) and attachment.lessee != node.owner:
        is_private = True
    return HistoryEntry(
        action=action,
        node_uuid=node.uuid,
        node_name=node.name,
        owner=None if is_private else node.owner,
        lessee=_lessee_who_may_read(snapshot, action, attachment, by),
        caller=by.name,
        request_id=by.request_id,
        conductor=CONF.host,
        **details,
    )


def _lessee_who_may_read(
    snapshot: Snapshot, action: str, attachment: Attachment | None, by: Caller
) -> str | None:
    """The lessee whose entry it is, who is not always the node's while that changes hands."""
    node = snapshot.node
    if action == Action.REFUSAL:
        # The refused request may have changed the record, and its answer may name another lessee.
        return by.project if by.project == snapshot.stored(node, "lessee") else None
    if attachment and declared.is_stray(attachment):
        return attachment.lessee if attachment.lessee == node.lessee else None
    if attachment and not attachment.temporary:
        return lessee_of(snapshot, attachment)
    if by == node.moved_by and by.project not in (None, node.owner):
        # A move may end after the lease of the one who asked for it.
        return by.project
    return node.lessee or None


def assign_lessees(snapshot: Snapshot) -> None:
    """A request may have added a VIF, and its entries, before it set the lessee."""
    for attachment in snapshot.attachments:
        attachment.lessee = lessee_of(snapshot, attachment)
    lessees = {
        each.uuid: each.lessee
        for each in snapshot.attachments
        if not (each.temporary or declared.is_stray(each))
    }
    for each in snapshot.history:
        each.lessee = lessees.get(each.attachment_uuid or "", each.lessee)


def lessee_of(snapshot: Snapshot, attachment: Attachment) -> str | None:
    """A VIF belongs to the lessee under whom it was attached, or to the first one after."""
    if attachment.lessee or declared.is_stray(attachment):
        return attachment.lessee
    # One that is on its way out when a lease begins is no part of that lease.
    was_stored = snapshot.stored(attachment, "uuid")
    return None if attachment.leaving and was_stored else snapshot.node.lessee or None


def asked_by(snapshot: Snapshot, attachment: Attachment | None) -> Caller | None:
    """The caller whose request a change of this attachment serves; None if it came unasked."""
    if attachment and (
        not attachment.settled
        or snapshot.stored(attachment, "next_try_at")
        or snapshot.stored(attachment, "started_at") != attachment.started_at
    ):
        return attachment.asked_by
    return None


def add_state_changes(snapshot: Snapshot, caller: Caller) -> None:
    """Add an entry for each new state or generation that has none yet."""
    recorded = {(each.attachment_uuid, each.state, each.generation) for each in snapshot.history}
    for attachment in snapshot.attachments:
        now = attachment.state, attachment.generation
        before = snapshot.stored(attachment, "state"), snapshot.stored(attachment, "generation")
        if now != before and (attachment.uuid, *now) not in recorded:
            by = asked_by(snapshot, attachment) or caller
            snapshot.history.append(
                entry(snapshot, Action.VIF_STATE, attachment, by, reason=attachment.reason)
            )
